"""The folder that `pilotage policy build` writes, and reads its credentials back from."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from pilotage import kyaml
from pilotage.objects import Manifest
from pilotage.policy.assets.chart import chart_files, zarf_package
from pilotage.policy.assets.credentials import Credentials, renewed
from pilotage.policy.assets.names import Names
from pilotage.policy.assets.options import Options
from pilotage.policy.kinds import PolicyError

CREDENTIALS_FILE = "credentials.json"


def output_files(
    names: Names, options: Options, credentials: Credentials, objects: list[Manifest], version: str
) -> Mapping[str, str]:
    """Return text by path. The credentials come first, as they mark the folder as a build's."""
    kept = {"module": names.module, **asdict(credentials), "docker_config": ""}
    chart = chart_files(names, options, objects, credentials.ca, version)
    return {
        CREDENTIALS_FILE: json.dumps(kept, indent=2) + "\n",
        ".gitignore": "# This folder holds private keys.\n*\n",
        "manifests.yaml": "---\n".join(map(kyaml.dump, objects)),
        **{f"chart/{path}": text for path, text in chart.items()},
        "zarf.yaml": kyaml.dump(zarf_package(names, options, "chart", version)),
        "serve/token": credentials.token,
        "serve/tls.crt": credentials.certificate,
        "serve/tls.key": credentials.key,
    }


def kept_credentials(folder: Path, module_name: str, options: Options) -> Credentials | None:
    """Return those of the last build, or None for a folder that is new or empty."""
    path = folder / CREDENTIALS_FILE
    try:
        if not path.exists():
            if folder.exists() and any(folder.iterdir()):
                raise PolicyError(f"{folder} holds other files, which a build might overwrite. Give a new folder.")
            return None
        kept = json.loads(path.read_bytes())
        if (owner := kept.pop("module")) != module_name:
            raise PolicyError(f"{folder} holds the build of the module {owner}. Give each module a folder of its own.")
        credentials = Credentials(**kept)
        # Each reads part of what was kept, so that damage shows here and not as a webhook that fails.
        credentials.fits(module_name, options)
        renewed(credentials, module_name, options)
    except OSError as error:
        raise PolicyError(f"{path} cannot be read ({error.strerror}).") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise PolicyError(f"{path} is damaged. Restore it, or build into a new folder for new credentials.") from None
    return credentials
