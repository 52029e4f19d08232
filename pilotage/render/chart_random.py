"""What a chart's random fields depend on. One keeps its value for as long as that stays the same."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from cryptography import x509

from pilotage.objects import FieldPath, Manifest, canonical, dig
from pilotage.render.chart_output import plain_text
from pilotage.render.chart_recipe import ChartRun, Slot
from pilotage.secrets.masking import MASK

_PEM = re.compile(r"(?s)-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|\Z)")
_WORD = re.compile(r"[\w.+=-]{4,}")
_BCRYPT = re.compile(r"\$2[abxy]\$\d\d\$")


class Renders(NamedTuple):
    """`first` and `again` have the same stand-ins for secrets, and `other` has others."""

    first: list[Manifest]
    other: list[Manifest]
    again: list[Manifest]


def random_slots(run: ChartRun, renders: Renders, paths: Sequence[FieldPath]) -> Iterator[Slot]:
    texts = {path: plain_text(renders.first, path) for path in paths}
    # Keys, certificates and their authority are made anew together, when any of the names in them changes.
    names = set.intersection(
        *(
            {name for path in paths for name in _names(plain_text(each, path))}
            for each in (renders.first, renders.again)
        )
    )
    passwords = {path[0] for path, text in texts.items() if not (_blocks(text) or _BCRYPT.search(text))}
    for path, text in texts.items():
        steady = _parts(run.masked(text)) & _parts(run.masked(plain_text(renders.again, path)))
        other = plain_text(renders.other, path) if isinstance(dig(renders.other, *path), str) else ""
        is_hash, holds = bool(_BCRYPT.search(text)), run.masked(text) != text
        follows = sorted(names) if _blocks(text) else []
        # A salted hash does not tell which value it is of, unless that is a random one beside it.
        if is_hash and path[0] not in passwords:
            follows.append(hashlib.sha256(canonical(run.values)).hexdigest())
        yield Slot(
            path=path,
            uses_secrets=bool(run.texts) and (holds or is_hash or not steady <= _parts(run.masked(other, 1))),
            holds_secrets=holds,
            steady=tuple(sorted(steady)),
            place=tuple(_named(renders.first, path)),
            follows=tuple(follows),
        )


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


def _names(text: str) -> Iterator[str]:
    for block in _blocks(text):
        with suppress(ValueError, x509.ExtensionNotFound):
            certificate = x509.load_pem_x509_certificate(block.encode())
            yield certificate.subject.rfc4514_string()
            hosts = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            yield from (str(host.value) for host in hosts)
