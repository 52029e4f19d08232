"""Managers as a YAML stream. A document names its scope and its connectors, and holds no value or credential."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from pilotage import kyaml
from pilotage.secrets.mapping import ManagerSpec, Name
from pilotage.secrets.references import Data, SecretError, Text, parse
from pilotage.sources.limits import MAX_DOCUMENT_BYTES, size

API_VERSION = "pilotage.dev/v1"
KIND = "SecretManager"
MAX_MANAGERS = 1000


class Scope(Data):
    """By name: a cluster alone, or else a project, an environment or both."""

    project: Text = ""
    environment: Text = ""
    cluster: Text = ""


class Mapped(NamedTuple):
    origin: str
    """Which document it is, to begin a message with."""
    scope: Scope
    spec: ManagerSpec


class _Metadata(Scope):
    name: Name


class _Head(Data):
    apiVersion: Literal["pilotage.dev/v1"]  # noqa: N815
    kind: Literal["SecretManager"]
    metadata: _Metadata
    spec: dict[str, Any] = {}


class _Body(Data):
    spec: ManagerSpec


def write_mappings(managers: Iterable[tuple[Scope, ManagerSpec]]) -> str:
    return kyaml.dump_all(
        {
            "apiVersion": API_VERSION,
            "kind": KIND,
            "metadata": {"name": spec.name, **scope.model_dump(exclude_defaults=True)},
            "spec": spec.model_dump(mode="json", exclude={"name"}, exclude_defaults=True),
        }
        for scope, spec in managers
    )


def read_mappings(content: bytes) -> list[Mapped]:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise SecretError(f"The file is larger than {size(MAX_DOCUMENT_BYTES)}. Import its managers in several files.")
    try:
        documents = kyaml.documents(content, kyaml.as_typed)
    except kyaml.YamlError as error:
        raise SecretError(f"The file cannot be read. On {error}") from None
    if not 0 < len(documents) <= MAX_MANAGERS:
        raise SecretError(f"The file holds {len(documents)} documents. Give from 1 to {MAX_MANAGERS}, each a {KIND}.")
    found: dict[str, Mapped] = {}
    for number, (line, value) in enumerate(documents, 1):
        mapped = _read(f"Document {number} (line {line})", _typed(value, in_options=False))
        if (first := found.setdefault(mapped.spec.name, mapped)) is not mapped:
            raise SecretError(f"{mapped.origin}: metadata.name: {first.origin} has the same name. Remove one of them.")
    return list(found.values())


def _read(origin: str, value: Any) -> Mapped:
    if not isinstance(value, dict) or value.get("kind") != KIND:
        raise SecretError(f"{origin}: kind: this is not a {KIND}. Export a manager to see what one looks like.")
    head = parse(_Head, value, origin)
    if "name" in head.spec:
        raise SecretError(f"{origin}: spec.name: a manager's name is in its metadata. Remove this one.")
    spec = parse(_Body, {"spec": head.spec | {"name": head.metadata.name}}, origin).spec
    return Mapped(origin, Scope(**head.metadata.model_dump(exclude={"name"})), spec)


def _typed(value: Any, *, in_options: bool) -> Any:
    """Only options hold numbers and booleans. All else that is unquoted is text, and so are `0400` and `1.10` there."""
    if isinstance(value, dict):
        return {key: _typed(each, in_options=in_options or key == "options") for key, each in value.items()}
    if isinstance(value, list):
        return [_typed(each, in_options=in_options) for each in value]
    if isinstance(value, kyaml.Unquoted):
        return kyaml.plain(value) if in_options and json.dumps(kyaml.plain(value)) == value else str(value)
    return value
