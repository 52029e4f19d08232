"""Flux's substitution, as far as it can be foreseen.

Flux writes an object as YAML, replaces variables in that text, and parses the result. What a value does therefore
depends on how its field was quoted, and on what YAML makes of its characters. Whatever is in doubt counts as wrong.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pilotage import kyaml
from pilotage.objects import Manifest, canonical, texts_in
from pilotage.project.exemption import is_exempt
from pilotage.project.resolved import ResolvedKustomization
from pilotage.render import envsubst
from pilotage.render.envsubst import Parts, Reference, SubstitutionError
from pilotage.render.substitution import NEEDS_QUOTES

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
IN_DOUBT = object()

_BREAKS_QUOTES = re.compile(r"""['"\\]""")


class AsIs(str):
    """Text for Flux to substitute into or decrypt, where all other text is what must come out."""

    __slots__ = ()


class Variables:
    """What a Kustomization's `postBuild` does. With no values, it substitutes nothing."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = {name: text.replace("\n", "") for name, text in values.items()}

    def __bool__(self) -> bool:
        return bool(self._values)

    def on(self, manifest: Manifest) -> "Variables":
        return Variables({}) if is_exempt(manifest) else self

    def result(self, source: Any) -> Any:
        """Return what a scalar becomes, or IN_DOUBT."""
        if not (self._values and isinstance(source, str) and "$" in source):
            return source
        try:
            parts = envsubst.parse(source)
            pieces = envsubst.expand(parts, self._values.get)
        except SubstitutionError:
            return IN_DOUBT
        brought = [piece for part, piece in zip(parts, pieces, strict=True) if isinstance(part, Reference)]
        # A line may be folded or indented at any blank, which then swallows the blanks beside it.
        has_loose_ends = any(not each or each != each.strip() for each in brought) and re.search(r"\s", source)
        if has_loose_ends or not all(map(is_bare, brought)):
            return IN_DOUBT
        if NEEDS_QUOTES.search(source) or not is_bare(source):
            return IN_DOUBT if any(map(_BREAKS_QUOTES.search, brought)) else "".join(pieces)
        try:
            return kyaml.load_all(f"key: {''.join(pieces)}")[0]["key"]
        except kyaml.YamlError:
            return IN_DOUBT

    def gives(self, source: Any, wanted: Any) -> bool:
        if isinstance(wanted, AsIs):
            return bool(source == wanted)
        result = self.result(source)
        return result is not IN_DOUBT and canonical(result) == canonical(wanted)

    def source_of(self, wanted: Any) -> Any:
        """Return what to write so that `wanted` comes out."""
        return with_texts(
            wanted, lambda text: escaped(text) if self._values and not isinstance(text, AsIs) else str(text)
        )


def plain_values(spec: ResolvedKustomization) -> dict[str, str]:
    """Flux fails on a name outside its own rule, so such a variable is left out, and its fields get corrected."""
    values = spec.values.items()
    return {str(name): str(each.text or "") for name, each in values if not each.is_secret and NAME.fullmatch(name)}


def is_bare(text: str) -> bool:
    """Whether Go's YAML writes these characters with no escape."""
    return text.isprintable() and max(text, default="") <= "\uffff"


def is_fragile(text: str) -> bool:
    """Whether Flux would write it in any other way than as a block."""
    lines = text.split("\n")
    return len(lines) == 1 or any(line.endswith(" ") or not is_bare(line) for line in lines)


def escaped(text: str) -> str:
    return re.sub(r"\$(?=[${]|\Z)", "$$", text)


def with_texts(node: Any, change: Callable[[str], str]) -> Any:
    """Return a copy with each key and each string changed."""
    if isinstance(node, dict):
        return {change(key): with_texts(value, change) for key, value in node.items()}
    if isinstance(node, list):
        return [with_texts(item, change) for item in node]
    return change(node) if isinstance(node, str) else node


def parts_of(text: str, spec: ResolvedKustomization) -> Parts:
    """Read a text as Pilotage does for this kustomization."""
    if spec.substitute == "none":
        return (text,)
    return envsubst.parse(text) if spec.substitute == "flux" else envsubst.parse_declared(text, spec.values)


def names_in(node: Any, spec: ResolvedKustomization | None = None) -> set[str]:
    """Name the variables in its texts, as Pilotage reads them for a kustomization, or else as Flux does."""
    names: set[str] = set()
    for _, text in texts_in(node):
        with suppress(SubstitutionError):
            parts = parts_of(text, spec) if spec else envsubst.parse(text)
            names.update(each.name for each in envsubst.references(parts))
    return names


def in_flux_terms(parts: Parts) -> str:
    return "".join(_written(part) if isinstance(part, Reference) else escaped(part) for part in parts)


def _written(reference: Reference) -> str:
    name, operator = reference.name, reference.operator
    if operator == "length":
        return f"${{#{name}}}"

    def literal(text: str) -> str:
        return re.sub(r"[/\\]", r"\\\g<0>", escaped(text)) if operator.startswith("/") else text

    arguments = (
        "".join(_written(part) if isinstance(part, Reference) else literal(part) for part in argument)
        for argument in reference.arguments
    )
    return f"${{{name}{operator}{operator[:1].join(arguments)}}}"
