"""Unpacks a conda package and its libraries. It is run as a process of its own, which never shuts Python down.

The solver's threads outlive its calls, and now and then crash an interpreter that is shutting down around them.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
from rattler import exceptions


async def download(name: str, version: str, staged: Path, prefix: Path) -> str:
    """Leave the files in `staged`, ready to be moved to `prefix`. Return why that could not be done, or nothing."""
    try:
        records = await rattler.solve(
            [os.environ.get("PILOTAGE_CONDA_CHANNEL") or "conda-forge"],
            [f"{name} =={version}"],
            gateway=rattler.Gateway(cache_dir=prefix.parent / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            staged,
            alternative_target_prefix=prefix,
            cache_dir=staged.with_name("packages"),
            show_progress=sys.stderr.isatty(),
        )
    except exceptions.SolverError:
        return f"The channel has no build of {name} {version} for this machine. Install it yourself and put it on PATH."
    except (exceptions.GatewayError, exceptions.InstallerError) as error:
        return (
            f"Could not download {name} {version}: {str(error).splitlines()[0]}. Check the network, "
            "set PILOTAGE_CONDA_CHANNEL to a mirror of conda-forge, or install it yourself and put it on PATH."
        )
    return ""


if __name__ == "__main__":
    name, version, staged, prefix = sys.argv[1:]
    cause = asyncio.run(download(name, version, Path(staged), Path(prefix)))
    print(cause, end="", flush=True)
    os._exit(bool(cause))
