"""What a chart's random fields depend on. One keeps its value for as long as that stays the same."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from Crypto.Protocol.KDF import bcrypt_check
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from pilotage.objects import FieldPath, Manifest, dig, texts_in
from pilotage.render.chart_output import plain_text
from pilotage.render.chart_recipe import ChartRun, Slot
from pilotage.secrets.masking import MASK

MOST_HASHES = 4
MOST_PASSWORDS = 30

_HELMS_HASH = re.compile(r"\$2a\$10\$[./A-Za-z0-9]{53}")
_PEM = re.compile(r"(?s)-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|\Z)")
_WORD = re.compile(r"[\w.+=-]{4,}")
_BCRYPT = re.compile(r"\$2[abxy]\$\d\d\$")


class Renders(NamedTuple):
    """`first` and `again` have the same stand-ins for secrets, and `other` has others."""

    first: list[Manifest]
    other: list[Manifest]
    again: list[Manifest]


def random_slots(run: ChartRun, renders: Renders, paths: Sequence[FieldPath]) -> Iterator[Slot]:
    # Certificates and their keys are made anew together, when any of the names in them changes.
    first, other, again = ([each for path in paths for each in _certificates(_text(one, path))] for one in renders)
    names = _names(first) & _names(again)
    for path in paths:
        text = _text(renders.first, path)
        steady = _parts(run.masked(text)) & _parts(run.masked(_text(renders.again, path)))
        is_certified, hashed = _is_certified(text, first), _hashed_in(text, run)
        holds = run.masked(text) != text
        follows_secrets = (
            not steady <= _parts(run.masked(_text(renders.other, path), 1))
            or (is_certified and not names <= _names(other))
            or any(run.masked(each) != each for each in hashed)
        )
        yield Slot(
            path=path,
            uses_secrets=bool(run.texts) and (holds or follows_secrets),
            holds_secrets=holds,
            steady=tuple(sorted(steady)),
            place=tuple(_named(renders.first, path)),
            follows=(*(sorted(names) if is_certified else ()), *hashed),
        )


def _text(objects: list[Manifest], path: FieldPath) -> str:
    return plain_text(objects, path) if isinstance(dig(objects, *path), str) else ""


def _hashed_in(text: str, run: ChartRun) -> list[str]:
    """Return the values of which a text has a salted hash. Each try is slow by design, so passwords go first."""
    found = []
    for hashed in _HELMS_HASH.findall(text)[:MOST_HASHES]:
        values = sorted(texts_in(run.values_standing_in()), key=lambda each: "pass" not in str(each[0]).lower())
        for value in [*dict.fromkeys(value for _, value in values)][:MOST_PASSWORDS]:
            with suppress(ValueError):
                bcrypt_check(value.encode(), hashed.encode())
                found.append(value)
                break
    return found


def _named(objects: list[Manifest], path: FieldPath) -> Iterator[str]:
    """Yield a path within its object, with an item's name in place of its position, which a new version may move."""
    for end, step in enumerate(path[1:], 2):
        yield str((isinstance(step, int) and dig(objects, *path[:end], "name")) or step)


def _parts(text: str) -> set[str]:
    """Return its lines and longer words. Two certificates share lines by chance, so those do not count."""
    text = _BCRYPT.sub(MASK, _PEM.sub(MASK, text))
    return {each for each in (*text.splitlines(), *_WORD.findall(text)) if len(each) > 3 and MASK not in each}


def _blocks(text: str) -> list[str]:
    with suppress(ValueError):  # A webhook's caBundle is encoded, though it is in no Secret.
        text = base64.b64decode(text, validate=True).decode()
    return _PEM.findall(text)


def _certificates(text: str) -> Iterator[x509.Certificate]:
    for block in _blocks(text):
        with suppress(ValueError):
            yield x509.load_pem_x509_certificate(block.encode())


def _is_certified(text: str, certificates: list[x509.Certificate]) -> bool:
    """Whether it holds a certificate or the key of one, and not just a key for signing or encrypting."""
    for block in _blocks(text):
        with suppress(ValueError, TypeError, UnsupportedAlgorithm):
            key = load_pem_private_key(block.encode(), None, unsafe_skip_rsa_key_validation=True).public_key()
            if any(each.public_key() == key for each in certificates):
                return True
    return any(_certificates(text))


def _names(certificates: list[x509.Certificate]) -> set[str]:
    names = {each.subject.rfc4514_string() for each in certificates}
    for certificate in certificates:
        with suppress(x509.ExtensionNotFound):
            hosts = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            names |= {str(host.value) for host in hosts}
    return names
