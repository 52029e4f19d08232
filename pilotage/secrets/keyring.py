"""The keys that protect stored data.

The master key is the only one that people handle. It seals three random keys, each with one use, so changing the
master key re-seals those three and leaves blob names and fingerprints as they were.
"""

import contextlib
import hmac
import os
import secrets
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from pilotage.errors import PilotageError

KEY_BYTES = 32
NONCE_BYTES = 12


class WrongKeyError(PilotageError):
    pass


def derive(master: str, purpose: str) -> bytes:
    return hmac.digest(master.encode(), purpose.encode(), "sha256")


def master_key_from(path: Path) -> str:
    """Return the key in a file, which the first caller makes."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            print(secrets.token_urlsafe(KEY_BYTES), file=draft, flush=True)
            os.fsync(draft.fileno())
            with contextlib.suppress(FileExistsError):  # Another process was first, and its key stands.
                path.hardlink_to(draft.name)
    return path.read_text().strip()


@dataclass(frozen=True)
class Keyring:
    encryption: bytes = field(repr=False)
    naming: bytes = field(repr=False)
    fingerprinting: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        return cls(*(os.urandom(KEY_BYTES) for _ in range(3)))

    @classmethod
    def unseal(cls, sealed: bytes, master: str) -> Self:
        try:
            keys = _decrypt(derive(master, "keyring"), sealed)
        except InvalidTag:
            raise WrongKeyError(
                "The secret key does not open this database. Set PILOTAGE_SECRET_KEY to the key that the database "
                "was made with, or put that key back in the file secret.key in Pilotage's home."
            ) from None
        return cls(*(keys[start : start + KEY_BYTES] for start in range(0, len(keys), KEY_BYTES)))

    def seal(self, master: str) -> bytes:
        return _encrypt(derive(master, "keyring"), self.encryption + self.naming + self.fingerprinting)

    def encrypt(self, plain: bytes) -> bytes:
        return _encrypt(self.encryption, plain)

    def decrypt(self, encrypted: bytes) -> bytes:
        return _decrypt(self.encryption, encrypted)

    def name(self, content: bytes) -> str:
        """Return a name for content that tells nothing about it to someone without the key."""
        return hmac.digest(self.naming, content, "sha256").hex()

    def fingerprint(self, content: bytes) -> str:
        """Return a mark that shows whether content has changed, and from which it cannot be guessed."""
        return hmac.digest(self.fingerprinting, content, "sha256").hex()


def _encrypt(key: bytes, plain: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, None)


def _decrypt(key: bytes, encrypted: bytes) -> bytes:
    return AESGCM(key).decrypt(encrypted[:NONCE_BYTES], encrypted[NONCE_BYTES:], None)
