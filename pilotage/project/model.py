"""A loaded project: its files, and the templates, clusters, groups, nodes and policies that they declare."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from pilotage.errors import PilotageError
from pilotage.objects import FieldPath
from pilotage.project.declarations import declared_values
from pilotage.project.layout import IN_SOURCE, in_source
from pilotage.project.merging import merge_instance
from pilotage.project.mounts import root_of, source_of
from pilotage.project.places import Place
from pilotage.project.problems import Problem, suggest
from pilotage.project.resolved import Origin, ScalarEdit, Value
from pilotage.project.schema.cluster import ClusterDocument, Instance
from pilotage.project.schema.cluster_secrets import SecretStores
from pilotage.project.schema.group import GroupDocument
from pilotage.project.schema.nodes import Role, Ssh, Taint
from pilotage.project.schema.policy import PolicyDocument
from pilotage.project.schema.project import ProjectDocument
from pilotage.project.schema.template import Kustomization, TemplateDocument
from pilotage.sources.tree import Tree


class UnknownClusterError(PilotageError):
    """The project has no cluster of that name or code."""


def locate(folder: str, path: str) -> str:
    """Return a path from the project's root. It is written from `folder` or, with a leading slash, from its root.

    The root of a folder in a template source is that source, and no path leads out of one. Only the project's own
    files lead into one, and only as `source:NAME/folder`.
    """
    root = root_of(folder)
    if path.startswith(IN_SOURCE):
        return (root == "." and in_source(path)) or ".."
    located = posixpath.normpath(posixpath.join(root if path.startswith("/") else folder, path.lstrip("/")))
    return located if root_of(located) == root else ".."


def leaves_project(located: str) -> bool:
    return located == ".." or located.startswith("../")


@dataclass(frozen=True)
class _Declared:
    place: Place

    @property
    def file(self) -> str:
        return self.place.file

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.file)


@dataclass(frozen=True)
class Literal:
    """A version that stands in a file: `value` alone or, where the scalar is a whole image, after `image:`.

    With `digest_apart`, the value's digest has a key of its own, as in a kustomization's `images`.
    """

    file: str
    path: str
    image: str
    value: str
    digest_apart: bool = False

    def edit(self, value: str) -> ScalarEdit:
        text, digest = value.partition("@")[::2] if self.digest_apart else (value, None)
        text = f"{self.image}:{text}" if self.image else text
        return ScalarEdit(file=self.file, path=self.path, text=text, digest=digest)


@dataclass(frozen=True)
class Template(_Declared):
    """`literals` are by the names of their version entries."""

    document: TemplateDocument
    literals: Mapping[str, Literal] = field(default_factory=dict)

    @property
    def source(self) -> str:
        """The template source that it comes from, if any."""
        return source_of(self.file)

    @property
    def name(self) -> str:
        return self.document.metadata.name

    @property
    def kustomizations(self) -> tuple[Kustomization, ...]:
        return self.document.spec.kustomizations

    @cached_property
    def declared(self) -> dict[str, dict[str, Value]]:
        """The template's own values, by kustomization and then by name."""
        return declared_values(self.document.spec, {name: each.value for name, each in self.literals.items()})

    @cached_property
    def variables(self) -> dict[str, Value]:
        """The first declaration of each name."""
        variables: dict[str, Value] = {}
        for values in self.declared.values():
            for name, value in values.items():
                variables.setdefault(name, value)
        return variables

    def placed_kustomizations(self) -> list[tuple[Kustomization, Place]]:
        return self.place.at("spec", "kustomizations").each(self.kustomizations)


@dataclass(frozen=True)
class Node(_Declared):
    """A node with its profile and the cluster's defaults merged in. Label keys are as written, with no prefix."""

    name: str
    role: Role
    address: str
    profile: str | None
    ssh: Ssh
    label_prefix: str
    labels: dict[str, str]
    taints: tuple[Taint, ...]
    annotations: dict[str, str]

    @property
    def has_marks(self) -> bool:
        return bool(self.labels or self.taints or self.annotations)


@dataclass(frozen=True)
class Group(_Declared):
    document: GroupDocument

    @property
    def name(self) -> str:
        return self.document.metadata.name

    @cached_property
    def entries(self) -> list[tuple[Instance, Place]]:
        return self.place.at("spec", "templates").each(self.document.spec.templates)


@dataclass(frozen=True)
class Given:
    """A value as a cluster's or a group's file gives it, at `path` in that file."""

    text: str = field(repr=False)
    origin: Origin
    group: str
    place: Place
    path: FieldPath


@dataclass(frozen=True)
class Cluster(_Declared):
    """`in_doubt` says that a fault in its groups may have hidden an instance or a value."""

    document: ClusterDocument
    nodes: tuple[Node, ...]
    groups: tuple[Group, ...] = ()
    in_doubt: bool = False

    @property
    def name(self) -> str:
        return self.document.metadata.name

    @property
    def code(self) -> str | None:
        return self.document.metadata.code or self.document.spec.code

    @cached_property
    def entries(self) -> list[tuple[Instance, Place]]:
        """The instances as its own file writes them."""
        return self.place.at("spec", "templates").each(self.document.spec.templates)

    @cached_property
    def instances(self) -> tuple[Instance, ...]:
        """Its groups' instances and its own, merged. The `values` of each are those of its own file alone."""
        return tuple(instance for instance, _ in self.placed_instances())

    @property
    def layers(self) -> tuple["Group | Cluster", ...]:
        """What gives it instances, values and scheduling. Each beats those before it."""
        return (*self.groups, self)

    @cached_property
    def stores(self) -> SecretStores:
        """Its `secrets`, in whichever form they are written."""
        secrets = self.document.spec.secrets
        return secrets if isinstance(secrets, SecretStores) else SecretStores(bootstrap=secrets)

    def placed_instances(self) -> list[tuple[Instance, Place]]:
        """Each instance, with the last entry that speaks of it."""
        return self._merged if self.groups else self.entries

    def without_entries(self) -> "Cluster":
        """Return it with only the instances that its groups give it."""
        spec = self.document.spec.model_copy(update={"templates": ()})
        return replace(self, document=self.document.model_copy(update={"spec": spec}))

    def given(self, instance: str) -> dict[str, Given]:
        """Return the values that the files give to an instance, by variable."""
        given = {}
        for layer in self.layers:
            group = "" if layer is self else layer.name
            maps: list[tuple[Origin, FieldPath, Mapping[str, str]]] = [("cluster", (), layer.document.spec.values)]
            entries = enumerate(layer.document.spec.templates)
            maps += [("instance", ("templates", at), each.values) for at, each in entries if each.name == instance]
            for origin, within, values in maps:
                for name, text in values.items():
                    path = ("spec", *within, "values", name)
                    given[name] = Given(text, "group" if group else origin, group, layer.place.at(*path), path)
        return given

    @cached_property
    def _merged(self) -> list[tuple[Instance, Place]]:
        merged: dict[str, tuple[Instance, Place]] = {}
        for layer in self.layers:
            for entry, place in layer.entries:
                own = entry if layer is self else entry.model_copy(update={"values": {}})
                merged[own.name] = merge_instance(merged[own.name][0], own) if own.name in merged else own, place
        return list(merged.values())


@dataclass(frozen=True)
class Policy(_Declared):
    document: PolicyDocument

    @property
    def name(self) -> str:
        return self.document.metadata.name


@dataclass(frozen=True)
class Project:
    """A project with no errors. Its tree holds its template sources too."""

    tree: Tree
    document: ProjectDocument
    templates: dict[str, Template]
    clusters: dict[str, Cluster]
    warnings: tuple[Problem, ...]
    policies: Mapping[str, Policy]

    @property
    def name(self) -> str:
        return self.document.metadata.name

    def cluster(self, name: str) -> Cluster:
        """Find a cluster by its name, then by its code."""
        found = self.clusters.get(name) or next((each for each in self.clusters.values() if each.code == name), None)
        if found is None:
            choices = f"Its clusters are: {', '.join(self.clusters)}." if self.clusters else "Add one under clusters/."
            raise UnknownClusterError(f"The project has no cluster '{name}'. {suggest(name, self.clusters, choices)}")
        return found
