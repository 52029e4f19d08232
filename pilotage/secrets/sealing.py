"""Manifests that hold no secret value.

In a sealed manifest, each field with a secret in it holds a placeholder, and one extra top-level key, the seal, says
how to make those fields. Only this form is ever stored. A plan pins it: each placeholder then carries the fingerprint
of its field's value, so two pinned manifests are equal only if their secrets are too.

The seal's keys: `fields`, how each placeholder is shown; `texts`, the recipe of each field, or `secret`, that of a
whole Secret, or `chart`, that of a chart's fields; and once pinned, `pinned`, each placeholder's new name, `read`, each
reference's fingerprint, `keys`, those of a whole Secret that each secret went into, and `kept`, a chart's random
values, encrypted. Seals are stored for good, so their shape may only be added to.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

from pilotage.objects import Manifest, Pattern, texts_in
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.masking import MASK

SEAL = "pilotage.dev/seal"


class Shown(NamedTuple):
    """A sealed field as people read it, and a mark that changes when one of the secrets in it does."""

    text: str
    mark: str = ""


def is_sealed(manifest: Manifest) -> bool:
    return SEAL in manifest


def is_pinned(manifest: Manifest) -> bool:
    return "read" in manifest.get(SEAL, ())


def placeholder(name: object) -> str:
    return f"{MASK}#{name}"


def pinned_placeholder(keys: Keyring, value: str) -> str:
    return placeholder(keys.fingerprint(value.encode(errors="surrogatepass")))


def fields_of(manifest: Manifest) -> dict[str, Shown]:
    """Return the sealed fields, by placeholder."""
    return {name: Shown(*each) for name, each in manifest[SEAL]["fields"].items()} if is_sealed(manifest) else {}


def without_seal(manifest: Manifest) -> Manifest:
    return {key: value for key, value in manifest.items() if key != SEAL}


def filled(manifest: Manifest, texts: Mapping[str, str]) -> Manifest:
    """Return a copy with no seal, and these texts in place of their placeholders."""
    return rewritten(without_seal(manifest), lambda _, text: texts.get(text, text))


def readable(manifest: Manifest) -> Manifest:
    """Return a manifest with a mask in place of each secret, and the text around it as it is."""
    fields = fields_of(manifest)
    return filled(manifest, {name: each.text for name, each in fields.items()}) if is_sealed(manifest) else manifest


def rewritten(manifest: Manifest, rewrite: Callable[[Pattern, str], str]) -> Manifest:
    def visit(node: Any, pattern: Pattern) -> Any:
        if isinstance(node, dict):
            return {key: visit(value, (*pattern, key)) for key, value in node.items()}
        if isinstance(node, list):
            return [visit(item, (*pattern, None)) for item in node]
        return rewrite(pattern, node) if isinstance(node, str) else node

    copy: Manifest = visit(manifest, ())
    return copy


class Veil:
    """Finds, in a live object, the secrets that some pinned manifests of it put there. It needs no store."""

    def __init__(self, keys: Keyring, manifests: Iterable[Manifest]) -> None:
        self._keys = keys
        self.fields: dict[str, Shown] = {}
        self._secret: set[Pattern] = set()
        self._plain: dict[Pattern, set[str]] = defaultdict(set)
        for manifest in manifests:
            self.fields |= fields_of(manifest)
            for pattern, text in texts_in(without_seal(manifest)):
                if text in self.fields:
                    self._secret.add(pattern)
                else:
                    self._plain[pattern].add(text)

    @classmethod
    def of(cls, keys: Keyring, *manifests: Manifest) -> Self | None:
        """Return None if none of the manifests is sealed."""
        return cls(keys, manifests) if any(map(is_sealed, manifests)) else None

    def over(self, obj: Manifest) -> Manifest:
        """Put a placeholder wherever a secret may be, which includes a value that someone else has put in its place."""
        return rewritten(without_seal(obj), self._cover)

    def masked(self, side: Manifest, other: Manifest | None, changed: str) -> Manifest:
        """Make one side of a diff readable, once both are veiled. `changed` masks a secret that the other lacks."""
        others = {self._shown(text).mark for _, text in texts_in(other) if _is_placeholder(text)}

        def show(_: Pattern, text: str) -> str:
            if not _is_placeholder(text):
                return text
            shown = self._shown(text)
            return shown.text if not others or shown.mark in others else shown.text.replace(MASK, changed)

        return rewritten(side, show)

    def found_in(self, live: Manifest) -> dict[str, str]:
        """Return the value of each placeholder that the live object still has."""
        candidates = (text for pattern, text in texts_in(live) if pattern in self._secret)
        return {name: text for text in candidates if (name := pinned_placeholder(self._keys, text)) in self.fields}

    def _shown(self, name: str) -> Shown:
        return self.fields.get(name) or Shown(MASK, name)

    def _cover(self, pattern: Pattern, text: str) -> str:
        if pattern not in self._secret or text in self.fields:
            return text
        name = pinned_placeholder(self._keys, text)
        return name if name in self.fields or text not in self._plain[pattern] else text


def secrets_within(text: str, shown: Shown) -> list[str]:
    """Return the parts of a field's value that its masks stand for, or all of it where that cannot be told."""
    found = []
    first, *rest = shown.text.split(MASK)
    if not rest or not text.startswith(first) or not text.endswith(rest[-1]):
        return [text]
    position = len(first)
    for literal in rest[:-1]:
        if (end := text.find(literal, position)) < 0:
            return [text]
        found.append(text[position:end])
        position = end + len(literal)
    return [*found, text[position : len(text) - len(rest[-1])]]


def _is_placeholder(text: str) -> bool:
    return text.startswith(placeholder(""))
