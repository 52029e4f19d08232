"""A bump is an override of the entry's variable, whoever makes it. It lasts until the project's files catch up."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from django.db import transaction
from django.db.models import F

from apps.accounts.models import User
from apps.base.errors import ConflictError
from apps.clusters.actions.locking import locked_files
from apps.clusters.events import record_on
from apps.clusters.indexing import index_instances
from apps.clusters.inputs import Inputs
from apps.clusters.models import Cluster, Override
from apps.versions.models import Cell
from pilotage.errors import PilotageError
from pilotage.versions.choosing import is_above


class Bump(NamedTuple):
    cell: Cell
    value: str
    reason: str = ""


@transaction.atomic
def bump_cells(actor: User | None, bumps: Iterable[Bump]) -> list[Cluster]:
    """Make all of them or none, and return their clusters. With no actor, they are a rule's."""
    by_cluster: dict[Cluster, list[Bump]] = defaultdict(list)
    for each in bumps:
        by_cluster[each.cell.cluster].append(each)
    clusters = sorted(by_cluster, key=lambda cluster: (cluster.project_id, cluster.pk))
    for cluster in clusters:
        with locked_files(cluster):
            for each in by_cluster[cluster]:
                _set(actor, cluster, each)
            index_instances(cluster)
    return clusters


def drop_overtaken(cluster: Cluster, inputs: Inputs) -> bool:
    """Drop the bumps that the project has moved past, which would hold it back. Return whether there were any."""
    instances = {instance.name: instance for instance in inputs.cluster.instances}
    dropped = False
    for cell in Cell.objects.filter(instance__cluster=cluster, overridden=True, wanted=F("bumped")):
        own = instances[cell.instance.name].variables[cell.name].project_text or ""
        is_chart = cell.lookup is not None and cell.lookup.kind != "image"
        with suppress(PilotageError):
            if is_above(cell.want.tag, own.partition("@")[0], cell.want.rule, semver=is_chart):
                dropped |= bool(cell.instance.overrides.filter(variable=cell.name).delete()[0])
                record_on(cluster, None, "override.dropped", f"dropped the bump of {cell}: the project is past it")
    return dropped


def _set(actor: User | None, cluster: Cluster, bump: Bump) -> None:
    cell, value = bump.cell, bump.value
    unmoved = Cell.objects.filter(pk=cell.pk, wanted=cell.wanted, lookup=cell.lookup_id)
    if not unmoved.update(bumped=value, by_rule=cell.by_rule if actor else value):
        raise ConflictError(f"{cell} has just changed. Look at it again.", code="version_changed")
    fields = {"value": value, "set_by": actor}
    Override.objects.update_or_create(instance=cell.instance, variable=cell.name, defaults=fields)
    message = f"bumped {cell} to {value.partition('@')[0]} {bump.reason}".rstrip()
    record_on(cluster, actor, "version.bumped", message, before={cell.name: cell.wanted}, after={cell.name: value})
