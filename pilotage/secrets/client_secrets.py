"""A client secret as an identity provider's configuration holds it: the text between two double quotes."""

import base64
import hashlib
import re
from typing import Literal

from pilotage.inert_yaml import escaped
from pilotage.objects import canonical
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.references import SecretError

Encoding = Literal["text", "digest", "plaintext"]
"""`digest` and `plaintext` are Authelia's. It needs the latter only to check a JWT that the secret has signed."""

ITERATIONS = 310_000  # As `authelia crypto hash generate pbkdf2`.
MOST_REMEMBERED = 10_000

_DIGEST = re.compile(r"\$(pbkdf2(-sha\d+)?|argon2(id|i|d)|scrypt|bcrypt-sha256|2[aby]|5|6)\$[\w$./+=,-]+", re.ASCII)

# By salt, which a key and the secret determine. A digest is slow by design, and every plan needs them all.
_digests: dict[bytes, str] = {}


def encode(keys: Keyring, name: str, secret: str, encoding: Encoding) -> str:
    """The same secret gives the same text, or every plan would change the Secret."""
    if not secret:
        raise SecretError(f"The client secret {name} is empty. Give it a long random value.")
    secret.encode()  # Raises for bytes that are not text.
    if encoding != "digest":
        return f"{'$plaintext$' if encoding == 'plaintext' else ''}{escaped(secret)}"
    if _DIGEST.fullmatch(secret.strip()):
        return secret.strip()
    salt = hashlib.sha256(keys.fingerprint(canonical(["salt", name, secret])).encode()).digest()[:16]
    if len(_digests) > MOST_REMEMBERED:
        _digests.clear()
    return _digests.get(salt) or _digests.setdefault(salt, digest(secret, salt))


def digest(secret: str, salt: bytes) -> str:
    key = hashlib.pbkdf2_hmac("sha512", secret.encode(), salt, ITERATIONS)
    parts = (base64.b64encode(each, altchars=b"./").decode().rstrip("=") for each in (salt, key))
    return f"$pbkdf2-sha512${ITERATIONS}${'$'.join(parts)}"
