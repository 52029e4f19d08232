"""A 1Password item, and what `[section/]field[?query]` selects in it."""

import base64
import struct
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from pilotage.secrets.references import Address, MissingSecretError, SecretValue, StoreError

_OTP = ("attribute=otp", "attribute=totp", "attr=otp")
_QUERIES = ("", "attribute=value", "ssh-format=openssh", *_OTP)


@dataclass(frozen=True)
class Named:
    id: str
    name: str


@dataclass(frozen=True)
class Entry(Named):
    """A field, which has a `text`, or a file, which has a `download`. With neither, its type cannot be read."""

    section: Named | None = None
    text: str | None = field(default=None, repr=False)
    otp: str | None = field(default=None, repr=False)
    download: Callable[[], bytes] | None = None


class Account(Protocol):
    def vaults(self) -> list[Named]: ...
    def items(self, vault: str) -> list[Named]: ...
    def entries(self, vault: str, item: str) -> list[Entry]: ...
    def close(self) -> None: ...


N = TypeVar("N", bound=Named)


def matching(candidates: Sequence[N], name: str) -> list[N]:
    by_id = [each for each in candidates if each.id.lower() == name.lower()]
    return by_id or [each for each in candidates if each.name.casefold() == name.casefold()]


def step_to(target: N, candidates: Sequence[N]) -> str:
    """Return the name if an address can use it, or else the ID."""
    is_usable = target.name.strip(".") and target.name.isprintable() and not set(target.name) & set("/?")
    return target.name if is_usable and matching(candidates, target.name) == [target] else target.id


def key_of(entry: Entry, entries: list[Entry]) -> str:
    if not entry.section or not entry.section.name:
        return step_to(entry, [each for each in entries if not (each.section and each.section.name)])
    sections = list(dict.fromkeys(each.section for each in entries if each.section))
    siblings = [each for each in entries if each.section == entry.section]
    return f"{step_to(entry.section, sections)}/{step_to(entry, siblings)}"


def choose(entries: list[Entry], address: Address) -> SecretValue:
    if not address.key:
        return _all_fields(entries, address)
    place, _, query = address.key.partition("?")
    if query not in _QUERIES:
        raise StoreError(f"The query of `{address}` is not supported. Use attribute=otp or ssh-format=openssh.")
    entry = _entry(entries, place, address)
    if query in _OTP:
        if not entry.otp:
            raise StoreError(f"`{address}` is not a one-time password. Remove the query.")
        return entry.otp.encode()
    if entry.download:
        value = entry.download()
    elif entry.text is not None:
        value = entry.text.encode()
    else:
        raise StoreError(f"1Password's SDK cannot read the type of `{address}`. Keep the value in a password field.")
    return _as_openssh(value, address) if query == "ssh-format=openssh" else value


def _entry(entries: list[Entry], place: str, address: Address) -> Entry:
    section, _, name = place.rpartition("/")
    if section:
        found = matching([each for each in entries if each.section and matching([each.section], section)], name)
    else:
        outside = [each for each in entries if not (each.section and each.section.name)]
        found = matching(outside, name) or matching(entries, name)
    if not found:
        raise MissingSecretError(f"`{address.path}` has no field or file `{place}`. Add it, or correct the key.")
    if len(found) > 1:
        raise StoreError(f"`{address.path}` has more than one `{place}`. Write section/field, or use its ID.")
    return found[0]


def _all_fields(entries: list[Entry], address: Address) -> dict[str, bytes]:
    filled = [(each.name or each.id, each.text.encode()) for each in entries if each.text and not each.otp]
    if len(dict(filled)) < len(filled):
        raise StoreError(f"Two fields of `{address.path}` have one name. Map each by its key, or rename one.")
    return dict(filled)


def _as_openssh(pem: bytes, address: Address) -> bytes:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as forms

    if pem.startswith(b"-----BEGIN OPENSSH"):
        return pem
    try:
        key = forms.load_pem_private_key(pem, None)
        written = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, forms.NoEncryption())
    except (TypeError, ValueError, UnsupportedAlgorithm):
        raise StoreError(f"`{address}` is not an SSH private key. Remove the query.") from None
    # The format has two random check words after the public key. Left random, every read would look like a rotation.
    begin, *lines, end = written.decode().splitlines()
    blob = bytearray(base64.b64decode("".join(lines)))
    public_at = len(b"openssh-key-v1\0") + struct.calcsize(">I4sI4sII")
    checks_at = public_at + 4 + struct.unpack_from(">I", blob, public_at)[0] + 4
    blob[checks_at : checks_at + 8] = bytes(8)
    return "\n".join([begin, *textwrap.wrap(base64.b64encode(blob).decode(), 70), end, ""]).encode()
