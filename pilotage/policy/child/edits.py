"""What a mutation did to a manifest: whether a plan can take it, and how to say it."""

from collections.abc import Iterator
from typing import Any

from pilotage.objects import Manifest, dig, texts_in
from pilotage.policy.patches import json_patch
from pilotage.secrets.masking import MASK
from pilotage.wording import listed

_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))


def objection(before: Manifest, after: Any) -> str:
    if any(dig(before, *path) != dig(after, *path) for path in _IDENTITY):
        return "A mutation may not change an object's kind, name or namespace."
    for field in ("labels", "annotations"):
        marks = after["metadata"].get(field) or {}
        if not (isinstance(marks, dict) and all(isinstance(each, str) for each in marks.values())):
            return f"metadata.{field} must stay a map of text."
    masked = {each for each in texts_in(after) if MASK in each[1]}
    if masked and not masked <= set(texts_in(before)):
        return "It copies or edits a secret's value, which a plan does not have. Check `request.in_plan` first."
    return ""


def described(before: Manifest, after: Manifest) -> str:
    fields: dict[str, list[str]] = {"Sets": [], "Removes": []}
    for step in json_patch(before, after):
        path = ".".join(each.replace("~1", "/").replace("~0", "~") for each in step["path"].split("/")[1:])
        fields["Removes" if step["op"] == "remove" else "Sets"] += _leaves(path.removesuffix(".-"), step.get("value"))
    return " ".join(f"{verb} {listed(f'`{each}`' for each in paths)}." for verb, paths in fields.items() if paths)


def _leaves(path: str, value: object) -> Iterator[str]:
    if isinstance(value, dict) and value and "name" not in value:
        for key, inner in value.items():
            yield from _leaves(f"{path}.{key}", inner)
    else:
        yield path
