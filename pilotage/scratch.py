"""Folders and processes that are cleaned up however this process ends, by a small process that outlives it."""

import contextlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from pilotage import reaper


@contextlib.contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    """Make a private folder that is removed however this process ends."""
    watcher = Reaper()
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        watcher.watch(folder=folder)
        try:
            yield Path(folder)
        finally:
            watcher.dismiss()


class Reaper:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", reaper.__file__], stdin=subprocess.PIPE, bufsize=0, start_new_session=True
        )

    def watch(self, *, groups: Sequence[int] = (), folder: str | None = None) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps([groups, folder]).encode() + b"\n")

    def dismiss(self) -> None:
        self._process.kill()
        self._process.communicate()
