"""Keeping each instance's record of what was applied. Callers hold a transaction."""

from collections.abc import Collection

from django.db.models import F
from django.utils import timezone

from apps.clusters.models import Health, Instance
from apps.plans.models import Plan, PlannedInstance


def overtaken(plan: Plan) -> list[str]:
    """Return the instances that this plan changes and another has written to since it was made."""
    versions = dict(plan.cluster.instances.values_list("name", "writes_version"))
    parts = plan.planned_instances.filter(changed=True).values_list("name", "writes_version")
    return [name for name, version in parts if versions.get(name, 0) != version]


def note_writes(plan: Plan, names: Collection[str]) -> None:
    """Mark instances that are about to be written to. One that has left the project since gets its row back."""
    rows = [Instance(cluster_id=plan.cluster_id, name=name, state=Instance.State.REMOVED) for name in sorted(names)]
    Instance.objects.bulk_create(rows, ignore_conflicts=True)
    plan.cluster.instances.filter(name__in=names).update(
        writes_version=F("writes_version") + 1,
        applied_digest=Instance.PARTLY_APPLIED,
        health=Health.PROGRESSING,
        health_message=f"Being changed by {plan}",
    )


def advance(plan: Plan, unfinished: Collection[str] = ()) -> None:
    """Record the plan's snapshots as applied, but for instances with changes that were not written."""
    cluster = plan.cluster
    rows = {row.name: row for row in cluster.instances.select_for_update(no_key=True)}
    holding = set(cluster.inventory.order_by().values_list("instance", flat=True).distinct())
    applied = []
    for part in plan.planned_instances.select_related("snapshot").exclude(name__in=unfinished):
        row = rows.get(part.name)
        if row is None or not (part.changed or _is_unmoved(row, part, plan)):
            continue
        if part.snapshot is None and part.name in holding:
            continue  # What is left of it is waiting to move to an instance outside this plan.
        applied.append(part.pk)
        digest = part.snapshot.inputs_digest if part.snapshot else ""
        if part.snapshot is None and row.state == Instance.State.REMOVED:
            row.delete()
        elif (row.applied_snapshot_id, row.applied_digest) != (part.snapshot_id, digest):
            row.applied_snapshot, row.applied_digest, row.applied_at = part.snapshot, digest, timezone.now()
            row.save(update_fields=["applied_snapshot", "applied_digest", "applied_at"])
    PlannedInstance.objects.filter(pk__in=applied).update(applied=True)


def _is_unmoved(row: Instance, part: PlannedInstance, plan: Plan) -> bool:
    """Whether an instance that the plan found unchanged is still as it was found."""
    return row.writes_version == part.writes_version and (row.applied_at or plan.created_at) <= plan.created_at
