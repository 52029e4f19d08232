"""The caller's side of the child process. One child serves a whole plan or scan."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from pilotage.policy.child.trial import Case
from pilotage.policy.description import Description
from pilotage.policy.kinds import PolicyError
from pilotage.scratch import scratch_folder

JOB_SECONDS = 60.0
"""For one module, or the rules, over one batch of objects. Each callback has its module's `timeout` too."""
START_SECONDS = 30.0
MAX_CODE_BYTES = 512 * 1024


class Child:
    def __init__(self, process: "subprocess.Popen[bytes]", folder: Path, seconds: float) -> None:
        self._process, self._folder, self._seconds = process, folder, seconds

    def place(self, name: str, code: str | Path) -> str:
        """Return the path from which a module is loaded. Each has a folder of its own, which it imports from."""
        if isinstance(code, Path):
            return str(code.resolve())
        path = self._folder / name / f"{name}.py"
        if not path.exists():
            path.parent.mkdir()
            path.write_text(code, "utf-8")
        return str(path)

    def prepare(self, *, for_rules: bool) -> None:
        """This does not wait for it."""
        assert self._process.stdin
        with suppress(BrokenPipeError):  # The next question finds that out.
            self._process.stdin.write(b"\n" if for_rules else b"")
            self._process.stdin.flush()

    def ask(self, stage: str, jobs: list[dict[str, Any]], cases: Mapping[int, Case]) -> Any:
        """Return an answer for each job. The child stops one that overruns; the timer is for a child that does not."""
        assert self._process.stdin
        assert self._process.stdout
        timer = threading.Timer(START_SECONDS + self._seconds * len(jobs), _kill, [self._process])
        timer.start()
        try:
            numbered = [(index, *each) for index, each in cases.items()]
            question = {"stage": stage, "seconds": self._seconds, "jobs": jobs, "cases": numbered}
            self._process.stdin.write(orjson.dumps(question) + b"\n")
            self._process.stdin.flush()
            return orjson.loads(self._process.stdout.readline())
        except (BrokenPipeError, orjson.JSONDecodeError):
            raise PolicyError(
                "The process that runs policies stopped. See the worker's memory, and try again."
            ) from None
        finally:
            timer.cancel()


@contextmanager
def running_child(seconds: float | None = None) -> Iterator[Child]:
    with scratch_folder("pilotage-policy-") as folder:
        process = subprocess.Popen(
            [sys.executable, "-I", "-B", "-m", "pilotage.policy.child.main"],
            cwd=folder,
            env={"HOME": str(folder), "TMPDIR": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield Child(process, folder, seconds or JOB_SECONDS)
        finally:
            _kill(process)
            with suppress(BrokenPipeError), process:  # Closing its input flushes a question that it never read.
                pass


def describe(name: str, code: str | Path) -> Description:
    """Load a module in a child. It is called `name` unless its settings give it another."""
    if isinstance(code, str) and len(code.encode()) > MAX_CODE_BYTES:
        raise PolicyError(f"The module is larger than {MAX_CODE_BYTES // 1024} KiB. Split it in two.")
    with running_child() as child:
        path = child.place(name, code)
        [answer] = child.ask("describe", [{"path": path}], {})
    if "failure" in answer:
        raise PolicyError(answer["failure"].replace(f"{Path(path).parent}/", ""))
    return Description.model_validate(answer["description"])


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """With it goes whatever a module has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
