"""Runs git in a private folder, with none of this machine's settings, and with limits on time and size."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pilotage.outbound import UnreachableError
from pilotage.programs import locate
from pilotage.sources import limits
from pilotage.sources.limits import SourceError

TIME_LIMIT = 300.0
MAX_PACK_BYTES = 512 * limits.MIB
MAX_LIST_BYTES = 64 * limits.MIB

_MAX_MESSAGE_BYTES = 2**16
_LOOK_SECONDS = 0.1
_ENVIRONMENT = {
    "PATH": os.defpath,
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOC_LIMIT": "1g",
}
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsync": "none",
    "core.ignoreCase": "false",
    "core.precomposeUnicode": "false",
    "core.protectNTFS": "false",
    "fetch.unpackLimit": "1",  # All that is fetched then lands in one folder, whose size is watched.
    "gc.auto": "0",
    "maintenance.auto": "false",
}


class Done(NamedTuple):
    status: int
    output: bytes
    messages: str


class Git:
    """`name` is the repository's address, for errors. `settings` go by the environment, as they may hold secrets."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        self.repository = folder / "repository"
        self.settings: list[tuple[str, str]] = list(_SETTINGS.items())
        self.environment = {**_ENVIRONMENT, "HOME": str(folder), "TMPDIR": str(folder), "GIT_DIR": str(self.repository)}

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8", errors="replace")
        return path

    def read(
        self, *arguments: str, given: bytes = b"", limit: int = 0, environment: Mapping[str, str] | None = None
    ) -> bytes:
        """Run a command that needs no server, and that has no reason to fail."""
        done = self.run(*arguments, given=given, limit=limit, environment=environment)
        if done.status:
            raise SourceError(
                f"git {arguments[0]} failed on what came from {self.name}. "
                "Check the repository with `git fsck`, and that the temporary folder has room."
            )
        return done.output

    def run(
        self, *arguments: str, given: bytes = b"", limit: int = 0, environment: Mapping[str, str] | None = None
    ) -> Done:
        settings = {"GIT_CONFIG_COUNT": str(len(self.settings))}
        for number, (key, value) in enumerate(self.settings):
            settings |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        (self.folder / "given").write_bytes(given)
        with (
            (self.folder / "given").open("rb") as source,
            (self.folder / "output").open("w+b") as output,
            (self.folder / "messages").open("w+b") as messages,
        ):
            process = subprocess.Popen(
                [locate("git"), *arguments],
                cwd=self.folder,
                env={**self.environment, **settings, **(environment or {})},
                stdin=source,
                stdout=output,
                stderr=messages,
                start_new_session=True,
            )
            try:
                self._watch(process, limit or MAX_LIST_BYTES)
            finally:
                with contextlib.suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            output.seek(0)
            messages.seek(max(0, messages.seek(0, os.SEEK_END) - _MAX_MESSAGE_BYTES))
            return Done(process.returncode, output.read(), messages.read().decode(errors="replace"))

    def _watch(self, process: subprocess.Popen[bytes], limit: int) -> None:
        deadline = time.monotonic() + TIME_LIMIT
        while process.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_LOOK_SECONDS)
            if _size(*self.repository.glob("objects/pack/*")) > MAX_PACK_BYTES:
                most = limits.size(MAX_PACK_BYTES)
                raise SourceError(f"{self.name} sent more than {most}. Keep what is deployed in a smaller repository.")
            if _size(self.folder / "output", self.folder / "messages") > limit:
                raise SourceError(f"{self.name} has too many files or refs. Name a path in it, or use a smaller one.")
            if process.returncode is None and time.monotonic() > deadline:
                raise UnreachableError(f"{self.name} took over {TIME_LIMIT:g} seconds. Check its load and its size.")


def _size(*paths: Path) -> int:
    total = 0
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total
