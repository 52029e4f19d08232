"""Managers as a YAML stream. A document names its scope and its connectors, and holds no value or credential."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from pilotage import kyaml
from pilotage.secrets.mapping import ManagerSpec, Name
from pilotage.secrets.references import Data, SecretError, Text, parse
from pilotage.sources.limits import MAX_DOCUMENT_BYTES, size

API_VERSION = "pilotage.io/v1"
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
    apiVersion: Literal["pilotage.io/v1"]  # noqa: N815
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
        documents = kyaml.documents(content)
    except kyaml.YamlError as error:
        raise SecretError(f"The file cannot be read. On {error}") from None
    if not 0 < len(documents) <= MAX_MANAGERS:
        raise SecretError(f"The file holds {len(documents)} documents. Give from 1 to {MAX_MANAGERS}, each a {KIND}.")
    found: dict[str, Mapped] = {}
    for number, (line, value) in enumerate(documents, 1):
        mapped = _read(f"Document {number} (line {line})", value)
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
