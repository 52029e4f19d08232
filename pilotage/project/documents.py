"""From a file to the models of its documents, with every fault reported and whatever is sound kept.

pydantic gives all of a document's faults, or the model, never both. So faulty parts are cut out and the rest is
validated again, which lets the checks between files run in the same pass.
"""

import posixpath
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pilotage.objects import FieldPath
from pilotage.project.places import Fields, Items, Place
from pilotage.project.problems import Report, dotted, suggest
from pilotage.project.schema.base import API_VERSION, Document
from pilotage.project.schema.kinds import KINDS
from pilotage.project.yaml_reader import read_documents
from pilotage.sources.tree import Tree

D = TypeVar("D", bound=Document)

# pydantic's own messages speak of Python's types. None of these quotes the value, which may be a secret.
_RULES = {
    "string_type": "must be text, not a list or a map. Put it in quotes if it starts with a bracket",
    "bool_type": "must be true or false, without quotes",
    "int_type": "must be a whole number, without quotes",
    "tuple_type": "must be a list, with a dash before each item",
    "dict_type": "must be a map, with a line of `key: value` for each entry",
    "model_type": "must be a map, with a line of `key: value` for each entry",
    "literal_error": "must be {expected}",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "string_too_long": "must be at most {max_length} characters long",
    "too_long": "must have at most {max_length} items",
    "too_short": "needs at least one item",
    "missing": "is missing or empty. Add it",
    "value_error": "{error}",
}


def read_one(tree: Tree, file: str, kind: str, model: type[D], report: Report) -> tuple[D, Place] | None:
    """Read a file that holds exactly one document. None means that too little of it is sound."""
    places = read_documents(file, tree[file], report)
    if places is None:
        return None
    if not places:
        report.add(Place(file).error(f"This file is empty. Write a {kind} in it, or remove it."))
        return None
    for extra in places[1:]:
        report.add(extra.error(f"This file must hold one {kind} and nothing else. Move this document out of it."))
    document = validate(places[0], {kind: model}, report)
    return (document, places[0]) if document else None


def validate(place: Place, models: Mapping[str, type[D]], report: Report) -> D | None:
    """Make the model that a document's `kind` names, from as much of the document as is sound."""
    kind = _kind(place, list(models), report)
    if kind is None:
        return None

    def warn_of_unknown_keys(fields: Fields, known: frozenset[str]) -> None:
        for key in [key for key in fields.lines if key not in known]:
            advice = suggest(key, known, f"Remove it, or use one of: {', '.join(sorted(known))}.")
            report.add(Place(place.file, fields.lines[key]).warning(f"Unknown key '{key}' has no effect. {advice}"))

    is_first_try = True
    while True:
        try:
            return models[kind].model_validate(place.data, context=warn_of_unknown_keys)
        except ValidationError as error:
            faults = [(_path(place.data, fault), fault) for fault in error.errors(include_url=False)]
        if is_first_try:  # Later faults are the marks of our own cuts.
            _report_faults(place, faults, report)
        cuts = {path[:-1] if fault["type"] == "missing" else path for path, fault in faults}
        if is_first_try and kind == "Cluster":
            cuts -= _name_after_folder(place, cuts)
        if () in cuts:
            return None
        # Last first, so that a cut never moves an item that is still to be cut.
        for path in sorted(cuts, key=lambda path: [(isinstance(step, int), step) for step in path], reverse=True):
            _cut(place.data, path)
        is_first_try = False


def _kind(place: Place, kinds: list[str], report: Report) -> str | None:
    """Check a document's header, and mend it where the document is plainly meant to be ours."""
    data, expected = place.data, " or ".join(kinds)
    if not isinstance(data, Fields) or (data.get("kind") not in kinds and data.get("apiVersion") != API_VERSION):
        report.add(place.error(f"This must be a {expected}, with `apiVersion: {API_VERSION}` and `kind: {kinds[0]}`."))
        return None
    if data.get("apiVersion") != API_VERSION:
        report.add(place.at("apiVersion").error(f"apiVersion must be {API_VERSION}."))
        data["apiVersion"] = API_VERSION
    if data.get("kind") not in kinds:
        report.add(place.at("kind").error(f"kind must be {expected} in this file."))
        if len(kinds) > 1 or str(data.get("kind")) in KINDS:
            return None
        data["kind"] = kinds[0]
    return str(data["kind"])


def _name_after_folder(place: Place, cuts: set[FieldPath]) -> set[FieldPath]:
    """Nothing refers to a cluster by name, so one with no usable name can still be checked under a made-up one."""
    mended = {path for path in cuts if path[:1] == ("metadata",) or path == ()}
    if not mended & {(), ("metadata",), ("metadata", "name")}:
        return set()
    place.data["metadata"] = metadata = Fields()
    metadata["name"] = "".join(posixpath.dirname(place.file).replace("/", ":").split())[:100]
    metadata.damaged = True
    return mended


def _path(data: Any, fault: ErrorDetails) -> FieldPath:
    """Return where a fault is, without the steps by which pydantic names the arm of a union."""
    path: list[str | int] = []
    for step in fault["loc"]:
        if (isinstance(data, Fields) and step in data) or (isinstance(data, Items) and isinstance(step, int)):
            data = data[step]  # type: ignore[index]
            path.append(step)
    return (*path, fault["loc"][-1]) if fault["type"] == "missing" else tuple(path)


def _report_faults(place: Place, faults: list[tuple[FieldPath, ErrorDetails]], report: Report) -> None:
    for path, fault in faults:
        if fault["type"] == "too_short" and place.at(*path).data:
            continue  # pydantic counts only the sound items, and the others have faults of their own.
        template = _RULES.get(fault["type"])
        rule = template.format(**fault.get("ctx", {})) if template else f"is not valid ({fault['msg']})"
        report.add(place.at(*path).error(f"{dotted(path)} {rule}."))


def _cut(data: Any, path: FieldPath) -> None:
    *ancestors, last = path
    for step in ancestors:
        data.damaged = True
        data = data[step]
    data.damaged = True
    del data[last]
    if isinstance(data, Fields):
        data.cut.add(str(last))
    else:
        del data.lines[last]
        data.lost_items = True
