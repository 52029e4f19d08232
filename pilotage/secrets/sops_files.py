"""Reading and decrypting what sops writes. The errors speak of "it", and the caller says which file that is."""

import base64
import codecs
import contextlib
import hashlib
import hmac
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from pilotage import kyaml
from pilotage.secrets.documents import load_json
from pilotage.secrets.references import StoreError
from pilotage.secrets.sops import ENCRYPTED, is_encrypted, sealed_keys

MAX_FILE_BYTES = 4 * 2**20

Unseal = Callable[[Sequence[str]], bytes]
_CHANGED = "It was changed after it was encrypted. Restore it, and edit it only with sops."
_FROM_WINDOWS = "Save the plain file as UTF-8 with LF line endings and no BOM, and encrypt it again."


class _UndecryptableError(StoreError):
    pass


def parse_file(name: str, content: bytes) -> tuple[list[dict[str, Any]], Any]:
    """Return a file's documents, still encrypted, and its metadata. As for sops, the name gives the format."""
    if len(content) > MAX_FILE_BYTES:
        raise StoreError("It is larger than 4 MiB. Split it.")
    suffix = _suffix(name)
    if suffix == ".ini":
        raise StoreError("SOPS INI files are not supported. Use YAML, JSON or dotenv.")
    try:
        text = content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
        if suffix in (".yaml", ".yml"):
            if re.search(r"(?m)^[ -]*!!merge <<:", text):
                raise StoreError("YAML's `<<` is not supported in a value file. Write those keys out.")
            documents = [each.value for each in kyaml.documents(text, _plain)]
        else:
            documents = [_dotenv(text) if suffix == ".env" else load_json(text)]
    except UnicodeDecodeError:
        raise StoreError("It is not UTF-8 text. Save it as sops wrote it.") from None
    except kyaml.YamlError as error:
        raise StoreError(f"At {error}") from None
    if not documents or not all(isinstance(each, dict) for each in documents):
        raise StoreError("It is not a file that sops wrote. Encrypt it with sops, as .yaml, .json or .env.")
    metadata = [each.pop("sops", None) for each in documents]
    return documents, metadata[0]


def decrypt_file(name: str, content: bytes, unseal: Unseal) -> list[dict[str, Any]]:
    """In a dotenv file, sops takes a BOM for part of the first name, and a CR for part of each value."""
    documents, metadata = parse_file(name, content)
    is_dotenv = _suffix(name) == ".env"
    try:
        decrypted = _decrypt_documents(documents, metadata, unseal)
    except _UndecryptableError:
        if is_dotenv and content.startswith(codecs.BOM_UTF8):
            raise StoreError(f"It starts with a BOM, and a value does not decrypt. {_FROM_WINDOWS}") from None
        raise
    if is_dotenv and any(str(value).endswith("\r") for value in decrypted[0].values()):
        raise StoreError(f"It was encrypted with CRLF line endings, so its values end in a CR. {_FROM_WINDOWS}")
    return decrypted


def _suffix(name: str) -> str:
    path = PurePosixPath(name)
    return path.suffix or path.name


def _decrypt_documents(documents: list[dict[str, Any]], metadata: Any, unseal: Unseal) -> list[dict[str, Any]]:
    keys = sealed_keys(metadata)
    if metadata.get("mac_only_encrypted") in (True, "true"):
        raise StoreError("SOPS `mac_only_encrypted` is not supported. Encrypt it without that setting.")
    key, digest = unseal(keys), hashlib.sha512()

    def walk(node: Any, path: tuple[str, ...]) -> Any:
        if isinstance(node, dict):
            return {name: walk(child, (*path, name)) for name, child in node.items()}
        if isinstance(node, list):
            return [walk(item, path) for item in node if not (is_encrypted(item) and item.endswith(",type:comment]"))]
        plain = decrypt_value(key, path, node) if is_encrypted(node) else node
        digest.update(_hashed(plain))
        return plain

    decrypted = [walk(document, ()) for document in documents]
    try:
        mac, _ = _decrypt(key, str(metadata.get("lastmodified")), str(metadata.get("mac")))
    except _UndecryptableError:
        raise StoreError(f"Its `mac` does not fit its `lastmodified`. {_CHANGED}") from None
    if not hmac.compare_digest(mac, digest.hexdigest().upper().encode()):
        raise StoreError(f"Its MAC does not match. {_CHANGED}")
    return decrypted


def decrypt_value(key: bytes, path: Sequence[str], encrypted: str) -> Any:
    """Return a value with its type. It decrypts only at the path at which it was encrypted."""
    plain, kind = _decrypt(key, "".join(f"{step}:" for step in path), encrypted)
    try:
        text = plain.decode()
    except UnicodeDecodeError:
        return plain
    # Nothing authenticates the type, so it may never change what the text says.
    if kind == "bool" and text in ("True", "False"):
        return text == "True"
    if kind in ("int", "float") and re.fullmatch(r"-?(0|[1-9][0-9]{0,400})(\.[0-9]+)?", text):
        number = load_json(text)
        return number if _hashed(number) == plain else text
    return text


def _decrypt(key: bytes, associated: str, encrypted: str) -> tuple[bytes, str]:
    if match := ENCRYPTED.fullmatch(encrypted):
        with contextlib.suppress(InvalidTag, ValueError):
            data, nonce, tag = map(base64.b64decode, match.groups()[:3])
            return AESGCM(key).decrypt(nonce, data + tag, associated.encode()), match[4]
    raise _UndecryptableError(f"A value does not decrypt, or was moved to another key. {_CHANGED}")


def _hashed(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, float):
        return format(Decimal(repr(value)).normalize(), "f").encode()
    return b"" if value is None else str(value).encode(errors="surrogatepass")


def _plain(text: str) -> kyaml.Scalar:
    """sops reads YAML 1.2, in which `yes` and `off` are text."""
    value = kyaml.plain(text)
    return text if isinstance(value, bool) and text.lower() not in ("true", "false") else value


def _dotenv(text: str) -> dict[str, Any]:
    """sops has a dialect of its own: no quotes, and `\\n` for a line break."""
    entries = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip() or line.startswith("#"):
            continue
        name, equals, value = line.partition("=")
        if not equals or name in entries:
            raise StoreError(f"Line {number} repeats a name, or is not NAME=value. Correct it.")
        entries[name] = value.replace("\\n", "\n")
    own = {name.removeprefix("sops_"): entries.pop(name) for name in list(entries) if name.startswith("sops_")}
    age = [{"enc": value} for name, value in own.items() if re.fullmatch(r"age__list_\d+__map_enc", name)]
    groups = [name for name in own if name.startswith("key_groups")]
    return entries | {"sops": own | {"age": age, "key_groups": groups} if own else None}
