"""Puts values into parsed objects, so that a value can change a scalar but never the structure around it.

Flux substitutes into YAML text and parses the result, and kustomize has dropped the quotes around `"${v}"` by then.
So a result gets the type that Flux would give it, except where the field or the declaration says otherwise.
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from pilotage import kyaml
from pilotage.objects import FieldPath, Manifest
from pilotage.project.exemption import EXEMPTION, is_exempt
from pilotage.project.resolved import ResolvedKustomization, Value
from pilotage.render import envsubst
from pilotage.render.checks import field_error
from pilotage.render.envsubst import Parts, Reference, SubstitutionError, UnsetVariableError
from pilotage.render.kinds import ANY, field_type, model_of
from pilotage.render.result import Guess, RenderedObject, RenderError
from pilotage.render.sealer import Sealer, TextRecipe
from pilotage.render.tidying import drop_nulls
from pilotage.secrets.masking import MASK

MAX_SUBSTITUTED = 64_000_000

# Text that YAML cannot write bare. Flux substitutes between its quotes, so the result is a string.
NEEDS_QUOTES = re.compile(r"""^[\s,\[\]{}#&*!|>'"%@`]|^[-?:] |: | #|[\n\t]|[:\s]$""")
_QUOTED = re.compile(r"""'(?:[^'\n]|'')*+'|"(?:[^"\\\n]|\\.)*+\"""")
_SCALAR_FIELDS: dict[str, tuple[tuple[type, ...], str]] = {
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
}
_OTHER_WAYS_OUT = (
    "If the text is not meant for Pilotage, write `$${` in place of `${`, set `substitute: declared` on the "
    f"kustomization, or annotate the object with `{EXEMPTION}: disabled`."
)
_QUOTES = ("'", '"')

# A template's texts are the same on every cluster. Long ones are not kept, so that the cache stays small.
_SHORT = 200
_parse_short = lru_cache(4096)(envsubst.parse)


class Substitution:
    """The values of one kustomization. `unknown` gathers those asked for whose type no installed package provides."""

    def __init__(self, spec: ResolvedKustomization) -> None:
        self._mode = spec.substitute
        self._values: Mapping[str, Value] = spec.values
        self._length = 0
        self._parsed: dict[str, Parts] = {}
        self._plain: dict[str, str] = {}
        self._used: dict[str, Value] = {}
        self.unknown: dict[str, Value] = {}

    def apply(self, manifest: Manifest, sealer: Sealer) -> RenderedObject:
        if is_exempt(manifest) or self._mode == "none":
            return RenderedObject(manifest)
        return _Walk(self, manifest, sealer).run()

    def strings(self, settings: Any, title: str) -> Any:
        """Substitute into settings whose every field is text."""
        if isinstance(settings, dict):
            return {self.strings(key, title): self.strings(value, title) for key, value in settings.items()}
        if isinstance(settings, list):
            return [self.strings(item, title) for item in settings]
        if not isinstance(settings, str) or self._mode == "none":
            return settings
        try:
            text = "".join(self.expand(self.parse(settings)))
        except SubstitutionError as error:
            raise RenderError(f"in `{title}`, {error}. Declare it in `substitutions`, or correct it.") from None
        if recipe := self.recipe(settings):
            raise RenderError(f"`{title}` cannot take the secret {recipe.secrets[0]}. Use a plain variable.")
        return text

    def parse(self, text: str) -> Parts:
        if text not in self._parsed:
            self._parsed[text] = _parse(text, None if self._mode == "flux" else self._values)
        return self._parsed[text]

    def expand(self, parts: Parts) -> list[str]:
        """A secret expands to the mask."""
        self._used.clear()
        pieces = envsubst.expand(parts, self._lookup)
        self._count(sum(map(len, pieces)))
        return pieces

    def remember(self, source: str, text: str) -> None:
        """Keep what a text with no secret gives in a string field. Names, labels and selectors repeat one another."""
        self._plain[source] = text

    def as_before(self, source: str) -> str | None:
        if (text := self._plain.get(source)) is not None:
            self._count(len(text))
        return text

    def _count(self, length: int) -> None:
        self._length += length
        if self._length > MAX_SUBSTITUTED:
            raise RenderError(f"values add more than {MAX_SUBSTITUTED:,} characters. Make them shorter.")

    def recipe(self, source: str) -> TextRecipe | None:
        """If the text that was last expanded holds a secret, return how to expand it once the secret is known."""
        used = self._used.values()
        if not any(each.is_secret for each in used):
            return None
        return TextRecipe(
            source=source,
            declared=None if self._mode == "flux" else tuple(name for name in self._values if name in source),
            plain={each.name: each.text for each in used if each.text is not None and not each.is_secret},
            sensitive={each.name: each.text for each in used if each.text is not None and each.is_secret},
            references={each.name: each.reference for each in used if each.text is None and each.reference},
        )

    def declared_type(self, parts: Parts) -> str | None:
        """Return the `as:` that governs a scalar: that of its only part, or `string` if any part is one."""
        values = [self._values.get(part.name) for part in parts if isinstance(part, Reference)]
        types = [value.as_type for value in values if value]
        if len(parts) == 1 and types:
            return types[0]
        return "string" if "string" in types else None

    def _lookup(self, name: str) -> str | None:
        if (value := self._values.get(name)) is None:
            return None
        self._used[name] = value
        if value.origin == "store" and value.reference is None:
            self.unknown[name] = value
        return MASK if value.is_secret else value.text


def literal_text(source: str, declared: Collection[str] | None, values: Mapping[str, str]) -> str:
    """Expand the text of a field that stays a string whatever its values look like, as one with a secret does."""
    parts = _parse(source, declared)
    pieces = envsubst.expand(parts, values.get)
    quoted = _between_quotes(source, parts, pieces, literal=True)
    return "".join(pieces) if quoted is None else quoted


class _Walk:
    """Substitutes into one object, in place."""

    def __init__(self, substitution: Substitution, manifest: Manifest, sealer: Sealer) -> None:
        self._substitution = substitution
        self._manifest = manifest
        self._sealer = sealer
        self._model = ANY
        self._guesses: list[Guess] = []
        self._may_hold_nulls = False

    def run(self) -> RenderedObject:
        manifest = self._manifest
        for field in ("apiVersion", "kind"):
            if "$" in manifest[field]:
                manifest[field] = self._text(manifest[field], (field,))
        self._model = model_of(manifest)
        self._visit(manifest, ())
        if self._may_hold_nulls:
            drop_nulls(manifest)
        return RenderedObject(manifest, tuple(self._guesses))

    def _visit(self, node: Any, path: FieldPath) -> None:
        if type(node) is dict and "$" in "".join(node):
            self._rename_keys(node, path)
        for step, value in node.items() if type(node) is dict else enumerate(node):
            if type(value) is str:
                if "$" in value and (path or step not in ("apiVersion", "kind")):
                    node[step] = self._scalar(value, (*path, step))
            elif type(value) in (dict, list):
                self._visit(value, (*path, step))

    def _rename_keys(self, node: dict[str, Any], path: FieldPath) -> None:
        originals: dict[str, str] = {}
        for key in node:
            renamed = self._text(key, (*path, key)) if "$" in key else key
            if originals.setdefault(renamed, key) != key:
                problem = f"this key and `{originals[renamed]}` become the same. Rename one, or change the value."
                raise field_error(self._manifest, (*path, key), problem)
        entries = {renamed: node[key] for renamed, key in originals.items()}
        node.clear()
        node.update(entries)

    def _expand(self, source: str, path: FieldPath) -> tuple[Parts, list[str]]:
        try:
            parts = self._substitution.parse(source)
            return parts, self._substitution.expand(parts)
        except UnsetVariableError as error:
            problem = f"{error}. Declare it in `substitutions`, or give it a default: `${{{error.name}:=text}}`."
        except SubstitutionError as error:
            problem = f"{error}. Correct the reference."
        raise field_error(self._manifest, path, f"{problem} {_OTHER_WAYS_OUT}")

    def _text(self, source: str, path: FieldPath) -> str:
        parts, pieces = self._expand(source, path)
        if recipe := self._substitution.recipe(source):
            raise self._sealer.refusal(path, recipe.secrets)
        quoted = _between_quotes(source, parts, pieces, literal=self._substitution.declared_type(parts) == "string")
        return "".join(pieces) if quoted is None else quoted

    def _scalar(self, source: str, path: FieldPath) -> Any:
        wanted = field_type(self._model, path)
        if wanted == "string" and (known := self._substitution.as_before(source)) is not None:
            return known
        parts, pieces = self._expand(source, path)
        text = "".join(pieces)
        if recipe := self._substitution.recipe(source):
            if wanted not in ("string", "int-or-string", ANY):
                problem = (
                    f"{' and '.join(recipe.secrets)} is secret, and a secret is always text, which this field is not."
                )
                raise field_error(self._manifest, path, f"{problem} Use a plain variable.")
            return self._sealer.field(path, recipe, _between_quotes(source, parts, pieces, literal=True) or text)
        if not text.startswith(_QUOTES):
            self._substitution.remember(source, text)
            if wanted == "string":
                return text
        return self._converted(source, parts, pieces, path, wanted)

    def _converted(self, source: str, parts: Parts, pieces: list[str], path: FieldPath, wanted: str) -> Any:
        """Give a text with no secret the type that its field or its variable asks for."""
        text = "".join(pieces)
        names = [part.name for part in parts if isinstance(part, Reference)]
        if not names:
            return text
        declared = self._substitution.declared_type(parts)
        if declared == "yaml" and wanted != "string":
            return self._yaml(text, path)
        quoted = _between_quotes(source, parts, pieces, literal=declared == "string")
        if "string" in (declared, wanted):
            return text if quoted is None else quoted
        value = quoted if quoted is not None else text if NEEDS_QUOTES.search(source) else _typed(text)
        self._may_hold_nulls |= value is None
        if wanted == "int-or-string":
            return text if isinstance(value, bool | float) else value
        if wanted != ANY:
            self._check(value, wanted, path, names)
        elif declared is None and not isinstance(value, str):
            self._guesses.append(Guess(path, text))
        return value

    def _yaml(self, text: str, path: FieldPath) -> Any:
        self._may_hold_nulls = True
        try:
            return next(iter(kyaml.load_all(text)), None)
        except kyaml.YamlError as error:
            raise field_error(self._manifest, path, f"in the value, {error}") from None

    def _check(self, value: kyaml.Scalar, wanted: str, path: FieldPath, names: list[str]) -> None:
        types, description = _SCALAR_FIELDS.get(wanted, ((), ""))
        if value is None or type(value) in types:
            return
        variables = " and ".join(dict.fromkeys(names))
        if types:
            problem = f"this must be {description}, and the value of {variables} is not. Change the value."
        else:
            shape = "list" if wanted.startswith("[]") else "map"
            problem = f"this must be a {shape}. Declare {variables} with `as: yaml`, and use it alone."
        raise field_error(self._manifest, path, problem)


def _parse(text: str, declared: Collection[str] | None) -> Parts:
    if declared is not None:
        return envsubst.parse_declared(text, declared)
    return _parse_short(text) if len(text) <= _SHORT else envsubst.parse(text)


def _typed(text: str) -> kyaml.Scalar:
    value = kyaml.plain(text.strip())
    return text if isinstance(value, str) else value


def _between_quotes(source: str, parts: Parts, pieces: list[str], *, literal: bool) -> str | None:
    """Return the string inside quotes that substitution brought in, as with `${quote}1${quote}` or `${v:="1"}`."""
    text = "".join(pieces)
    if not text.startswith(_QUOTES) or NEEDS_QUOTES.search(source):
        return None
    if len(parts) > 1 and pieces[0] == pieces[-1] == text[0]:
        return text[1:-1]
    if literal or not _QUOTED.fullmatch(text):
        return None
    try:
        return str(kyaml.load_all(text)[0])
    except kyaml.YamlError:
        return None
