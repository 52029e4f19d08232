"""The records that keep Pilotage from taking back, by itself, what it has let go of. Callers hold a transaction."""

from collections.abc import Collection, Iterable

from django.db.models import F

from apps.base.batches import batches
from apps.clusters.models import Cluster
from apps.plans import pauses
from apps.plans.models import Change, Pause, Plan, ReleasedObject
from pilotage.objects import ObjectKey

_NAMING = ("group", "version", "kind", "namespace", "name", "instance", "kustomization")


def begin(plan: Plan) -> None:
    """Call this as a plan starts to write, or is found to be empty. It holds even if the plan stops partway."""
    cluster = plan.cluster
    if plan.leaves:
        if not (pause := departure_of(cluster)):
            reason = f"Left Pilotage by {plan}. Its objects run on unmanaged."
            pause = pauses.begin(Pause(cluster=cluster, reason=reason, created_by=plan.created_by))
        plan.pause = pause
        plan.save(update_fields=["pause"])
    elif plan.hands_over and plan.started_at:
        unwritten = cluster.instances.filter(name__in=plan.left_to_flux, applied_digest="")
        unwritten.update(released=True, writes_version=F("writes_version") + 1)
        cluster.instances.filter(name__in=plan.instances).update(released=False)
        cluster.ask_for_plan()  # That supersedes an automatic plan which would adopt it all.


def departure_of(cluster: Cluster) -> Pause | None:
    """Return the pause that leaving began, while it lasts."""
    return cluster.pauses.filter(departures__isnull=False).first()


def note_released(cluster: Cluster, changes: Iterable[Change]) -> None:
    rows = (ReleasedObject(cluster=cluster, **{name: getattr(each, name) for name in _NAMING}) for each in changes)
    ReleasedObject.objects.bulk_create(rows, ignore_conflicts=True)


def note_taken(cluster: Cluster, keys: Collection[ObjectKey]) -> None:
    rows = cluster.released_objects.filter(name__in={key.name for key in keys}) if keys else ()
    for batch in batches([row.pk for row in rows if row.key in keys]):
        ReleasedObject.objects.filter(pk__in=batch).delete()


def released_keys(cluster: Cluster) -> set[ObjectKey]:
    return {ObjectKey(*row) for row in cluster.released_objects.values_list("group", "kind", "namespace", "name")}
