"""A bump is an override of the entry's variable, whoever makes it. It lasts until the project's files catch up."""

from collections import defaultdict
from collections.abc import Iterable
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
from apps.projects.contents import project_of
from apps.versions.models import BumpRule, Cell
from pilotage.project.version_entries import entries_of


class Bump(NamedTuple):
    cell: Cell
    value: str
    rule: BumpRule | None = None


@transaction.atomic
def bump_cells(actor: User | None, bumps: Iterable[Bump]) -> dict[Cluster, list[str]]:
    """Make all of them or none, and return their instances by cluster. With no actor, they are a rule's."""
    by_cluster: dict[Cluster, list[Bump]] = defaultdict(list)
    for each in bumps:
        by_cluster[each.cell.cluster].append(each)
    clusters = sorted(by_cluster, key=lambda cluster: (cluster.project_id, cluster.pk))
    for cluster in clusters:
        with locked_files(cluster):
            for each in by_cluster[cluster]:
                _set(actor, cluster, each)
            index_instances(cluster, actor)
    return {cluster: [each.cell.instance.name for each in by_cluster[cluster]] for cluster in clusters}


def drop_overtaken(cluster: Cluster, inputs: Inputs) -> bool:
    """Drop the bumps that the project has moved past, which would hold it back. Return whether there were any."""
    templates, dropped = project_of(inputs.revision).templates, False
    instances = {instance.name: instance for instance in inputs.cluster.instances}
    bumped = Cell.objects.filter(instance__cluster=cluster, overridden=True, wanted=F("bumped"))
    for cell in bumped.select_related("instance__cluster"):
        own = instances[cell.instance.name].variables[cell.name].project_text or ""
        if any(
            each.name == cell.name and each.is_later(own, cell.wanted) for each in entries_of(templates[cell.template])
        ):
            dropped |= bool(cell.instance.overrides.filter(variable=cell.name).delete()[0])
            record_on(cluster, None, "override.dropped", f"dropped the bump of {cell}: the project is past it")
    return dropped


def _set(actor: User | None, cluster: Cluster, bump: Bump) -> None:
    cell, value = bump.cell, bump.value
    now = Cell.objects.filter(pk=cell.pk).first()
    is_unmoved = now is not None and (now.want, now.lookup_id) == (cell.want, cell.lookup_id)
    if not is_unmoved or (bump.rule and not BumpRule.objects.filter(pk=bump.rule.pk).exists()):
        raise ConflictError(f"{cell} has just changed. Look at it again.", code="version_changed")
    Cell.objects.filter(pk=cell.pk).update(bumped=value, by_rule=value if bump.rule else F("by_rule"))
    fields = {"value": value, "set_by": actor}
    Override.objects.update_or_create(instance=cell.instance, variable=cell.name, defaults=fields)
    message = f"bumped {cell} to {value.partition('@')[0]}" + (f" by the rule for {bump.rule}" if bump.rule else "")
    record_on(cluster, actor, "version.bumped", message, before={cell.name: cell.wanted}, after={cell.name: value})
