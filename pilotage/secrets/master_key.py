"""The one key that people handle: given in the environment, or else kept in a file.

A rotation cannot change the database and the key in one step. So the next key is put beside the present one first,
and whichever of the two opens the database is used.
"""

import contextlib
import json
import os
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pilotage.errors import PilotageError
from pilotage.secrets.keyring import KEY_BYTES, Keyring, WrongKeyError

VARIABLE = "PILOTAGE_SECRET_KEY"
NEXT_VARIABLE = "PILOTAGE_NEW_SECRET_KEY"
SHORTEST = 32
_MAKE_ONE = "Make one with `openssl rand -hex 32`."


@dataclass(frozen=True)
class MasterKey:
    file: Path
    given: str = field(default="", repr=False)
    given_next: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        for variable, key in ((VARIABLE, self.given), (NEXT_VARIABLE, self.given_next)):
            if 0 < len(key) < SHORTEST:
                raise PilotageError(f"{variable} needs at least {SHORTEST} characters. {_MAKE_ONE}")

    def make(self) -> str:
        """Return the key for a database that has none yet. Only this ever makes the file."""
        key = self.given or _made(self.file)
        if len(key) < SHORTEST:
            raise PilotageError(f"The key in {self.file} needs at least {SHORTEST} characters. {_MAKE_ONE}")
        return key

    def candidates(self) -> list[str]:
        """Return the present key and, during a rotation, the next."""
        if self.given:
            keys = [self.given, self.given_next]
        else:
            following = _read(self._next_file)  # First, as it may be taking the other's place just now.
            keys = [_read(self.file), following]
        if not any(keys):
            raise WrongKeyError(
                f"The secret key is missing: {VARIABLE} is not set, and there is no key in {self.file}. This database "
                "cannot be read without it. Put the file back from a backup, or set the variable to the key."
            )
        return [key for key in keys if key]

    def unseal(self, sealed: bytes) -> Keyring:
        for key in self.candidates():
            with contextlib.suppress(WrongKeyError):
                return Keyring.unseal(sealed, key)
        raise WrongKeyError(
            f"The secret key in {VARIABLE if self.given else self.file} does not open this database. Put the "
            "database's own key there: the one that it was made with or, after `pilotage rotate-key`, the new one."
        )

    @contextlib.contextmanager
    def replacing(self) -> Iterator[str]:
        """Give the next key. It takes the file's place once the caller has sealed the database with it."""
        if self.given:
            if self.given_next in ("", self.given):
                raise PilotageError(f"Set {NEXT_VARIABLE} to a new key, other than that in {VARIABLE}. {_MAKE_ONE}")
            yield self.given_next
            return
        if self.given_next:
            raise PilotageError(
                f"{NEXT_VARIABLE} is set, but {VARIABLE} is not. Set that to the present key, or unset both to have "
                f"{self.file} replaced."
            )
        yield _made(self._next_file)
        with _naming(self.file):
            _sync_folder(self._next_file.replace(self.file.resolve()))

    @property
    def _next_file(self) -> Path:
        return Path(f"{self.file.resolve()}.new")


def _read(file: Path) -> str:
    with _naming(file), contextlib.suppress(FileNotFoundError):
        content = file.read_bytes()
        return content.decode(json.detect_encoding(content), "replace").strip()
    return ""


def _made(file: Path) -> str:
    """Return the key in a file, which the first caller makes."""
    if not file.exists():
        with _naming(file), tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
            print(secrets.token_urlsafe(KEY_BYTES), file=draft, flush=True)
            os.fsync(draft.fileno())
            with contextlib.suppress(FileExistsError):  # Another process was first, and its key stands.
                file.hardlink_to(draft.name)
            _sync_folder(file)
    if key := _read(file):
        return key
    raise PilotageError(f"The file {file} is empty. Delete it, and a key is made.")


def _sync_folder(file: Path) -> None:
    """After a power cut, the database must not be sealed with a key whose file is gone."""
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PilotageError(
            f"Cannot use the key file {file}: {error.strerror}. Run this as the user who owns Pilotage's home."
        ) from error
