"""A loaded project: its files, and the templates, clusters and nodes that they declare."""

import posixpath
from dataclasses import dataclass
from functools import cached_property

from pilotage.errors import PilotageError
from pilotage.project.declarations import declared_values
from pilotage.project.places import Place
from pilotage.project.problems import Problem, suggest
from pilotage.project.resolved import Value
from pilotage.project.schema.cluster import ClusterDocument, Instance
from pilotage.project.schema.cluster_secrets import SecretStores
from pilotage.project.schema.nodes import Role, Ssh, Taint
from pilotage.project.schema.project import ProjectDocument
from pilotage.project.schema.template import Kustomization, TemplateDocument
from pilotage.sources.tree import Tree


class UnknownClusterError(PilotageError):
    """The project has no cluster of that name or code."""


def locate(folder: str, path: str) -> str:
    """Return a path from the project's root. It is written from `folder` or, with a leading slash, from the root."""
    return posixpath.normpath(path.lstrip("/") if path.startswith("/") else posixpath.join(folder, path))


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
class Template(_Declared):
    document: TemplateDocument

    @property
    def name(self) -> str:
        return self.document.metadata.name

    @property
    def kustomizations(self) -> tuple[Kustomization, ...]:
        return self.document.spec.kustomizations

    @cached_property
    def declared(self) -> dict[str, dict[str, Value]]:
        """The template's own values, by kustomization and then by name."""
        return declared_values(self.document.spec)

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


@dataclass(frozen=True)
class Cluster(_Declared):
    document: ClusterDocument
    nodes: tuple[Node, ...]

    @property
    def name(self) -> str:
        return self.document.metadata.name

    @property
    def code(self) -> str | None:
        return self.document.metadata.code or self.document.spec.code

    @property
    def instances(self) -> tuple[Instance, ...]:
        return self.document.spec.templates

    @cached_property
    def stores(self) -> SecretStores:
        """Its `secrets`, in whichever form they are written."""
        secrets = self.document.spec.secrets
        return secrets if isinstance(secrets, SecretStores) else SecretStores(bootstrap=secrets)

    def placed_instances(self) -> list[tuple[Instance, Place]]:
        return self.place.at("spec", "templates").each(self.instances)


@dataclass(frozen=True)
class Project:
    """A project with no errors."""

    tree: Tree
    document: ProjectDocument
    templates: dict[str, Template]
    clusters: dict[str, Cluster]
    warnings: tuple[Problem, ...]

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
