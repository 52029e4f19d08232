"""What two clusters run, side by side. Sensitive values are masked, and never compared."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from apps.clusters.models import Cluster
from apps.clusters.running import Running, running_on
from apps.projects.contents import project_of, renderer_of
from pilotage.objects import canonical
from pilotage.project.resolved import Value
from pilotage.project.version_entries import entries_of


@dataclass(frozen=True)
class Side:
    """An instance as one cluster runs it. `files` names what its template was built from."""

    template: str
    revision: int
    files: str
    values: dict[str, Value]
    versions: frozenset[str]


@dataclass(frozen=True)
class ValueRow:
    instance: str
    name: str
    is_version: bool
    left: Value | None
    right: Value | None

    @property
    def is_masked(self) -> bool:
        return any(each and each.is_secret for each in (self.left, self.right))

    @property
    def differs(self) -> bool:
        return not self.is_masked and (self.left and self.left.text) != (self.right and self.right.text)

    @property
    def can_promote(self) -> bool:
        return self.differs and self.left is not None and self.right is not None


@dataclass(frozen=True)
class InstanceRow:
    name: str
    left: Side | None
    right: Side | None

    @property
    def sides(self) -> tuple[Side | None, Side | None]:
        return self.left, self.right

    @property
    def template_differs(self) -> bool:
        return not (self.left and self.right) or self.left.files != self.right.files

    @cached_property
    def values(self) -> list[ValueRow]:
        """Versions first."""
        left, right = (side.values if side else {} for side in (self.left, self.right))
        versions = {name for side in (self.left, self.right) if side for name in side.versions}
        rows = (ValueRow(self.name, name, name in versions, left.get(name), right.get(name)) for name in left | right)
        return sorted(rows, key=lambda row: not row.is_version)

    @property
    def differs(self) -> bool:
        return self.template_differs or any(row.differs for row in self.values)


@dataclass(frozen=True)
class Comparison:
    left: Running
    right: Running
    instances: list[InstanceRow]

    @property
    def token(self) -> str:
        return token_of(self.left)


def compare(left: Cluster, right: Cluster) -> Comparison:
    running = running_on(left), running_on(right)
    one, other = map(sides_of, running)
    return Comparison(*running, [InstanceRow(name, one.get(name), other.get(name)) for name in one | other])


def token_of(running: Running) -> str:
    """Names what a cluster runs, so that what is promoted is what was looked at."""
    snapshots = sorted(each.pk for each in running.snapshots.values())
    return hashlib.sha256(canonical([snapshots, running.revision and running.revision.pk])).hexdigest()[:16]


def sides_of(running: Running) -> dict[str, Side]:
    sides = {}
    for name, spec in running.instances.items():
        made_from = running.snapshots[name].revision
        entries = entries_of(project_of(made_from).templates[spec.template])
        files = renderer_of(made_from).files_digest(spec)
        number = (running.revision or made_from).number
        sides[name] = Side(spec.template, number, files, spec.variables, frozenset(each.name for each in entries))
    return sides
