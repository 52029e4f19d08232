"""The keys that protect stored data.

The master key is the only one that people handle. It seals random keys, each with one use. A rotation adds an
encryption key and keeps the others, so blob names and fingerprints stay as they were.
"""

import hmac
import os
from dataclasses import dataclass, field, replace
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from pilotage.errors import PilotageError

KEY_BYTES = 32
NONCE_BYTES = 12
GENERATION_BYTES = 2


class WrongKeyError(PilotageError):
    pass


class NewerKeyError(PilotageError):
    def __init__(self) -> None:
        super().__init__("The keys were rotated after this process started. Restart Pilotage with the new secret key.")


def derive(master: str, purpose: str) -> bytes:
    return hmac.digest(master.encode(), purpose.encode(), "sha256")


@dataclass(frozen=True)
class Keyring:
    naming: bytes = field(repr=False)
    fingerprinting: bytes = field(repr=False)
    encryption: tuple[bytes, ...] = field(repr=False)
    """Oldest first. The last encrypts; the retired ones stay, for whatever a process wrote before it knew better."""

    @classmethod
    def generate(cls) -> Self:
        return cls(os.urandom(KEY_BYTES), os.urandom(KEY_BYTES), (os.urandom(KEY_BYTES),))

    @classmethod
    def unseal(cls, sealed: bytes, master: str) -> Self:
        try:
            keys = _decrypt(derive(master, "keyring"), sealed)
        except InvalidTag:
            raise WrongKeyError("The secret key does not open these keys. Give the one that sealed them.") from None
        naming, fingerprinting, *encryption = (keys[at : at + KEY_BYTES] for at in range(0, len(keys), KEY_BYTES))
        return cls(naming, fingerprinting, tuple(encryption))

    def seal(self, master: str) -> bytes:
        return _encrypt(derive(master, "keyring"), b"".join((self.naming, self.fingerprinting, *self.encryption)))

    def rotated(self) -> Self:
        return replace(self, encryption=(*self.encryption, os.urandom(KEY_BYTES)))

    @property
    def generation(self) -> bytes:
        """What a ciphertext starts with, to name its key. That of a newer key sorts later."""
        return (len(self.encryption) - 1).to_bytes(GENERATION_BYTES)

    def encrypt(self, plain: bytes) -> bytes:
        return self.generation + _encrypt(self.encryption[-1], plain)

    def decrypt(self, encrypted: bytes) -> bytes:
        generation = int.from_bytes(encrypted[:GENERATION_BYTES])
        if generation >= len(self.encryption):
            raise NewerKeyError
        return _decrypt(self.encryption[generation], encrypted[GENERATION_BYTES:])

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
