"""Flux substitutes into YAML text, so a value such as `[a, b]` becomes a list. Here it takes `as: yaml`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pilotage import kyaml
from pilotage.importing.units import Unit
from pilotage.importing.workshop import Workshop
from pilotage.objects import FieldPath, ObjectKey
from pilotage.project.exemption import is_exempt
from pilotage.render import envsubst
from pilotage.render.envsubst import Reference, SubstitutionError, references
from pilotage.render.kinds import field_type, model_of
from pilotage.render.substitution import NEEDS_QUOTES

_ADVICE = "If that is meant, give the field a variable of its own with `as: yaml`, or write it out in the manifest."


def texts(node: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str, bool]]:
    """Yield each text that may have a variable, with whether it is a key."""
    for step, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(step, str) and "${" in step:
            yield (*path, step), step, True
        if isinstance(value, dict | list):
            yield from texts(value, (*path, step))
        elif isinstance(value, str) and "${" in value:
            yield (*path, step), value, False


def is_collection(source: str, result: str, path: FieldPath) -> bool:
    """Whether Flux reads a list or a map where `source` has become `result`."""
    if NEEDS_QUOTES.search(source):
        return False
    try:
        read = (
            kyaml.load_all(f"- {result}")[0][0] if isinstance(path[-1], int) else kyaml.load_all(f"a: {result}")[0]["a"]
        )
    except kyaml.YamlError:
        return False
    return isinstance(read, list | dict)


def declare_collections(shop: Workshop, unit: Unit) -> None:
    values = {name: "" if each.is_unset else each.text for name, each in unit.variables.items()}
    places, must_stay = [], set[str]()
    for manifest in (each for each in unit.objects if not is_exempt(each)):
        for path, source, is_key in texts(manifest):
            try:
                parts = envsubst.parse(source)
                result = "".join(envsubst.expand(parts, values.get))
            except SubstitutionError:
                continue
            if is_key or any(values.get(each.name) is None for each in references(parts)):
                continue
            # `as` governs only a field that is one variable, and that need not be text.
            is_governed = len(parts) == 1 and field_type(model_of(manifest), path) != "string"
            name = parts[0].name if is_governed and isinstance(parts[0], Reference) else ""
            if is_collection(source, result, path):
                places.append((name, manifest, path, source))
            elif name and not _is_same_as_yaml(source, result):
                must_stay.add(name)
    for name, manifest, path, source in places:
        if name and name not in must_stay:
            unit.variables[name] = replace(unit.variables[name], is_yaml=True)
            continue
        held = shop.survey.holding(source, sorted(unit.read), shop.tree)
        file = next((file for file, each in held if each["kind"] == manifest["kind"]), unit.file)
        place = f"`{'.'.join(map(str, path))}` of {ObjectKey.of(manifest)}"
        shop.note(file, f"Flux makes a list or a map of {place}, and here it stays text.", _ADVICE)


def _is_same_as_yaml(source: str, result: str) -> bool:
    try:
        return not NEEDS_QUOTES.search(source) and not any(
            isinstance(each, list | dict) for each in kyaml.load_all(result)
        )
    except kyaml.YamlError:
        return False
