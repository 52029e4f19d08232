"""Reads the YAML files that kustomize is given, before it does.

kustomize stumbles on things that kubectl takes (a number as a key, a bare date, a `%YAML` line, a list whose items
name no kind), names no line when it fails, and quotes the object, Secret or not. So it only gets text that we wrote.
"""

from collections.abc import Iterator
from typing import Any

from pilotage import kyaml
from pilotage.objects import Manifest, dig
from pilotage.render.result import RenderError

_PROJECT_API = "kustodian.io/"


def read_documents(source: str | bytes, file: str) -> list[kyaml.Document]:
    """Parse a file, keeping the spelling of its numbers and booleans."""
    try:
        return kyaml.documents(source, kyaml.as_typed)
    except kyaml.YamlError as error:
        raise RenderError(error.problem, file, error.line) from None


def read_objects(source: str | bytes, file: str) -> list[Manifest]:
    """Return the Kubernetes objects of a file, with lists flattened and the project's own documents left out."""
    objects = []
    for line, document in read_documents(source, file):
        for manifest in flatten(document):
            if str(dig(manifest, "apiVersion")).startswith(_PROJECT_API):
                continue
            if problem := problem_of(manifest):
                raise RenderError(problem, file, line)
            objects.append(manifest)
    return objects


def flatten(document: Any) -> Iterator[Any]:
    kind, items = dig(document, "kind"), dig(document, "items")
    if kind == "List" and items is None:
        return
    # The suffix alone is not enough: a custom kind may be called AllowList.
    if not (isinstance(kind, str) and kind.endswith("List") and isinstance(items, list)):
        yield document
        return
    # The API server leaves these out of the items of a typed list.
    implied = {"apiVersion": document.get("apiVersion"), "kind": kind.removesuffix("List")}
    for item in items:
        yield from flatten(implied | item if isinstance(item, dict) else item)


def problem_of(manifest: Any) -> str | None:
    return _identity_problem(manifest) or _metadata_problem(manifest)


def _identity_problem(manifest: Any) -> str | None:
    for field in ("kind", "apiVersion"):
        if not (isinstance(dig(manifest, field), str) and manifest[field]):
            return f"this is not a Kubernetes object, as it has no `{field}`. Add one, or move it out of the manifests."
    name = dig(manifest, "metadata", "name")
    if isinstance(name, str) and name:
        return None
    if dig(manifest, "metadata", "generateName"):
        return (
            f"this {manifest['kind']} has only a `generateName`, so no later plan could find it again. "
            "Give it a `metadata.name`."
        )
    return f"this {manifest['kind']} has no `metadata.name`. Give it one."


def _metadata_problem(manifest: Manifest) -> str | None:
    """kustomize would crash on these, or empty them without a word."""
    for field in ("annotations", "labels"):
        entries = manifest["metadata"].get(field) or {}
        if not isinstance(entries, dict):
            return f"`metadata.{field}` must be a map. Write one `key: value` on each line."
        for key, value in entries.items():
            if isinstance(value, dict | list):
                return f"`metadata.{field}.{key}` must be text. Put it in quotes."
    return None
