"""Child processes that never outlive their parent.

Each child leads a process group of its own. That keeps the terminal's Ctrl-C from reaching it out of turn, and lets
its descendants be stopped with it. A reaper covers the exits that the parent cannot handle.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from pilotage.errors import PilotageError
from pilotage.local import reaper

START_TIMEOUT = 180
MAX_RESTARTS = 3
RESTART_WINDOW = 60
TAIL_LINES = 20


class ChildError(PilotageError):
    """A child process ended, or never became ready."""


class Child:
    def __init__(self, name: str, command: Sequence[str | Path], environment: Mapping[str, str], log: Path) -> None:
        self.name = name
        self.log = log
        self.restarted_at: deque[float] = deque(maxlen=MAX_RESTARTS)
        self._command = command
        self._environment = environment
        self.process = self._spawn()

    def _spawn(self) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            return subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def restart(self) -> None:
        self.kill()
        self.restarted_at.append(time.monotonic())
        self.process = self._spawn()

    def keeps_dying(self) -> bool:
        return len(self.restarted_at) == MAX_RESTARTS and time.monotonic() - self.restarted_at[0] < RESTART_WINDOW

    def kill(self) -> None:
        """End the child and everything it started."""
        with contextlib.suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def failure(self, what: str) -> ChildError:
        with self.log.open(errors="replace") as lines:
            tail = "".join(deque(lines, maxlen=TAIL_LINES)).rstrip()
        return ChildError(f"{self.name} {what}. The end of {self.log}:\n{tail}")


class Children:
    """Processes that stop together. They run in `folder` and log there, and have `grace` seconds to stop cleanly."""

    def __init__(self, folder: Path, *, grace: float = 0) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self._grace = grace
        self._children: list[Child] = []
        self._reaper = _Reaper()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            for child in self._children:
                child.process.terminate()
            deadline = time.monotonic() + self._grace
            for child in self._children:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.process.wait(deadline - time.monotonic())
        finally:
            for child in self._children:
                child.kill()
            self._reaper.dismiss()

    def start(self, name: str, command: Sequence[str | Path], environment: Mapping[str, str]) -> Child:
        log = self.folder / f"{name}.log"
        if log.exists():
            log.replace(self.folder / f"{name}.previous.log")
        child = Child(name, command, environment, log)
        self._children.append(child)
        self._tell_reaper()
        return child

    def wait_for(self, child: Child, ready: Callable[[], bool]) -> None:
        """Wait until a child is ready, failing as soon as it or any other has ended."""
        deadline = time.monotonic() + START_TIMEOUT
        while not ready():
            for ended in self._ended():
                raise ended.failure(f"ended with status {ended.process.returncode}")
            if time.monotonic() > deadline:
                raise child.failure(f"was not ready after {START_TIMEOUT} seconds")
            time.sleep(0.1)

    def revive(self) -> list[Child]:
        """Restart the children that have ended and return them, or fail if one cannot stay up."""
        ended = self._ended()
        for child in ended:
            if child.keeps_dying():
                raise child.failure(f"keeps ending, last with status {child.process.returncode}")
            child.restart()
            self._tell_reaper()
        return ended

    def _ended(self) -> list[Child]:
        return [child for child in self._children if child.process.poll() is not None]

    def _tell_reaper(self) -> None:
        self._reaper.watch(groups=[child.process.pid for child in self._children])


@contextlib.contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    """Make a private folder that is removed however this process ends."""
    watcher = _Reaper()
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        watcher.watch(folder=folder)
        try:
            yield Path(folder)
        finally:
            watcher.dismiss()


class _Reaper:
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
