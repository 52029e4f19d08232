"""Runs kustomize on files that nobody has reviewed yet.

It gets a private folder that holds only the build's input, an environment with no credentials and no PATH (so no git
and no Helm), a proxy that cannot be dialled, and limits on time, memory and output. Plugins are off by default.
"""

import functools
import resource
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from pilotage import kyaml
from pilotage.objects import Manifest
from pilotage.programs import locate
from pilotage.render.failures import explain
from pilotage.render.inputs import BuildInput
from pilotage.render.result import RenderError

TIME_LIMIT = 120.0
MAX_INPUT = 64 * 2**20
MAX_OUTPUT = 64 * 2**20
MAX_MEMORY = 4 * 2**30

_SPLIT = "Split it into several kustomizations."
_MAX_MESSAGE = 2**20
# There is no such port, so nothing is dialled.
_NO_NETWORK = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:65536")


@functools.cache
def version() -> str:
    return subprocess.run([locate("kustomize"), "version"], capture_output=True, text=True, check=True).stdout.strip()


def build(source: BuildInput) -> list[Manifest]:
    with tempfile.TemporaryDirectory(prefix="pilotage-render-") as name:
        private = Path(name).resolve()
        root = private / "tree"
        _write(source, root)
        output = _run(source, root, private)
    try:
        return kyaml.load_all(output)
    except kyaml.YamlError as error:
        raise RenderError(f"in what kustomize built, {error.problem}", source.folder) from None


def _write(source: BuildInput, root: Path) -> None:
    written = 0
    for path, content in source.contents():
        try:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            written += (root / path).write_bytes(content)
        except OSError as error:
            problem = f"cannot copy it to a temporary folder ({error.strerror}). Check its name, and the disk."
            raise RenderError(problem, path) from error
        if written > MAX_INPUT:
            raise RenderError(f"the build reads more than {MAX_INPUT // 2**20} MiB. {_SPLIT}", source.folder)


def _run(source: BuildInput, root: Path, private: Path) -> bytes:
    environment = {"HOME": str(private), "TMPDIR": str(private), "PATH": "", **_NO_NETWORK}
    deadline = time.monotonic() + TIME_LIMIT
    with (
        (private / "messages").open("w+b") as messages,
        subprocess.Popen(
            [locate("kustomize"), "build", "--load-restrictor=LoadRestrictionsRootOnly", "."],
            cwd=root / source.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=messages,
        ) as process,
    ):
        assert process.stdout is not None
        _limit_memory(process.pid)
        timer = threading.Timer(TIME_LIMIT, process.kill)
        timer.start()
        try:
            output = process.stdout.read(MAX_OUTPUT + 1)
            if len(output) > MAX_OUTPUT:
                raise RenderError(f"the build gives more than {MAX_OUTPUT // 2**20} MiB. {_SPLIT}", source.folder)
            if process.wait() == 0:
                return output
        finally:
            timer.cancel()
            process.kill()
        if time.monotonic() >= deadline:
            raise RenderError(f"the build was stopped after {TIME_LIMIT:g} seconds. {_SPLIT}", source.folder)
        messages.seek(0)
        raise explain(messages.read(_MAX_MESSAGE).decode(errors="replace"), source, str(root))


def _limit_memory(pid: int) -> None:
    inherited = resource.getrlimit(resource.RLIMIT_DATA)[0]
    if sys.platform == "linux" and (inherited == resource.RLIM_INFINITY or inherited > MAX_MEMORY):
        resource.prlimit(pid, resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
