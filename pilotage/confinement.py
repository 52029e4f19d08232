"""Running a program on files that nobody has reviewed yet.

It gets a private folder that holds only its input, an environment with no credentials and no PATH, a proxy that cannot
be dialled, and limits on time, memory and output.
"""

import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pilotage.errors import PilotageError

MAX_MEMORY = 4 * 2**30

_MAX_MESSAGE = 2**20
# There is no such port, so nothing is dialled.
_NO_NETWORK = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:65536")


class Limits(NamedTuple):
    seconds: float
    input_bytes: int
    output_bytes: int


class LimitError(PilotageError):
    """Its message is a clause, to follow the name of what was run."""


class UnwritableError(PilotageError):
    def __init__(self, path: str, error: OSError) -> None:
        super().__init__(f"cannot copy it to a temporary folder ({error.strerror}). Check its name, and the disk.")
        self.path = path


class FailedError(Exception):
    """The program ended with an error. What it `printed` may quote its input."""

    def __init__(self, printed: str, root: Path) -> None:
        super().__init__()
        self.printed, self.root = printed, str(root)


@contextmanager
def confined(files: Iterable[tuple[str, bytes]], limits: Limits) -> Iterator["Cell"]:
    with tempfile.TemporaryDirectory(prefix="pilotage-render-") as name:
        cell = Cell(Path(name).resolve(), limits)
        cell.write(files)
        yield cell


class Cell:
    def __init__(self, private: Path, limits: Limits) -> None:
        self._private, self._root, self._limits = private, private / "tree", limits

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        written = 0
        for path, content in files:
            try:
                (self._root / path).parent.mkdir(parents=True, exist_ok=True)
                written += (self._root / path).write_bytes(content)
            except OSError as error:
                raise UnwritableError(path, error) from error
            if written > self._limits.input_bytes:
                raise LimitError(f"reads more than {self._limits.input_bytes // 2**20} MiB")

    def run(self, command: Sequence[str | Path], folder: str = ".", stdin: bytes = b"") -> bytes:
        """Return its output. It must read all of `stdin`, which is never on disk, before it writes any."""
        seconds, _, most = self._limits
        environment = {"HOME": str(self._private), "TMPDIR": str(self._private), "PATH": "", **_NO_NETWORK}
        deadline = time.monotonic() + seconds
        with (
            tempfile.TemporaryFile(dir=self._private) as messages,
            subprocess.Popen(
                command,
                cwd=self._root / folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=messages,
            ) as process,
        ):
            assert process.stdin is not None
            assert process.stdout is not None
            _limit_memory(process.pid)
            timer = threading.Timer(seconds, process.kill)
            timer.start()
            try:
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(stdin)
                output = process.stdout.read(most + 1)
                if len(output) > most:
                    raise LimitError(f"gives more than {most // 2**20} MiB")
                if process.wait() == 0:
                    return output
            finally:
                timer.cancel()
                process.kill()
            if time.monotonic() >= deadline:
                raise LimitError(f"was stopped after {seconds:g} seconds")
            messages.seek(0)
            raise FailedError(messages.read(_MAX_MESSAGE).decode(errors="replace"), self._root)


def _limit_memory(pid: int) -> None:
    inherited = resource.getrlimit(resource.RLIMIT_DATA)[0]
    if sys.platform == "linux" and (inherited == resource.RLIM_INFINITY or inherited > MAX_MEMORY):
        resource.prlimit(pid, resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
