"""Keeping the rows of uses in step with a cluster's inputs, its plans and what was applied."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta

from django.utils import timezone

from apps.base.installation import keyring
from apps.base.rows import match_rows
from apps.clusters.actions.locking import locked
from apps.clusters.indexing import index_instances
from apps.clusters.inputs import Inputs
from apps.clusters.models import Cluster, Instance
from apps.projects import revisions
from apps.secrets.models import Use
from apps.secrets.stores import Stores
from pilotage.plan.pinning import Pin
from pilotage.secrets.references import Reference, SecretError

# New inputs lead to a plan, which reads the store itself. This leaves it the time to.
FIRST_READING_AFTER = timedelta(seconds=10)

_INDEXED = ["address", "connector_id", "state", "message", "failures", "due_at"]


def mark_of(reference: Reference) -> str:
    return keyring().name(reference.id.encode())[:32]


def reindex(clusters: Iterable[Cluster]) -> None:
    """Call this in the transaction that changes a connector, a grant or a manager."""
    affected = Cluster.objects.filter(pk__in=[each.pk for each in clusters]).select_related("project")
    for cluster in affected.order_by("project_id", "pk"):
        with revisions.locked(cluster.project), locked(cluster):
            if not cluster.orphaned:
                index_instances(cluster)


def index(cluster: Cluster, inputs: Inputs) -> None:
    existing = Use.objects.filter(instance__cluster=cluster)
    needed = [(each.name, *named) for each in inputs.cluster.instances if each.enabled for named in each.references]
    known = {(use.instance_id, use.name, use.mark): use for use in existing}
    if not needed and not known:
        return
    instances, stores = {row.name: row for row in cluster.instances.all()}, Stores(cluster)
    wanted, rerouted = [], set()
    for instance, name, reference in needed:
        row, mark = instances[instance], mark_of(reference)
        new = Use(instance=row, name=name, mark=mark, reference=reference.model_dump(exclude_defaults=True))
        use = known.get((row.pk, name, mark), new)
        if _route(use, reference, stores) and use.pk and row.pending:
            rerouted.add(instance)
        wanted.append(use)
    match_rows(existing.all(), wanted, key=["instance_id", "name", "mark"], fields=_INDEXED)
    compare_with_applied(instances.values())
    if rerouted:
        cluster.ask_for_plan()


def note_planned(cluster: Cluster, pins: Mapping[str, Collection[Pin]]) -> None:
    """Keep what only a plan finds out: which workloads use each secret, and when a certificate expires."""
    planned = {(instance, each.name, mark_of(each.reference)): each for instance in pins for each in pins[instance]}
    changed = []
    for use in Use.objects.filter(instance__cluster=cluster, instance__name__in=pins).select_related("instance"):
        if pin := planned.get((use.instance.name, use.name, use.mark)):
            facts = sorted(map(str, pin.workloads)), pin.expires_at
            if facts != (use.workloads, use.expires_at):
                use.workloads, use.expires_at = facts
                changed.append(use)
    Use.objects.bulk_update(changed, ["workloads", "expires_at"], batch_size=100)


def compare_with_applied(instances: Iterable[Instance]) -> None:
    """Mark each instance as `rotated`, or not. The caller has locked these rows, and they are up to date."""
    rows = {row.pk: row for row in instances}
    by_instance, changed = defaultdict(list), []
    for use in Use.objects.filter(instance__in=rows).only("instance", "mark", "fingerprint", "applied_fingerprint"):
        by_instance[use.instance_id].append(use)
        if use.applied_fingerprint != (applied := rows[use.instance_id].applied_secrets.get(use.mark, "")):
            use.applied_fingerprint = applied
            changed.append(use)
    Use.objects.bulk_update(changed, ["applied_fingerprint"], batch_size=100)
    for row in rows.values():
        if row.rotated != (rotated := any(use.rotated for use in by_instance[row.pk])):
            row.rotated = rotated
            row.save(update_fields=["rotated"])


def _route(use: Use, reference: Reference, stores: Stores) -> bool:
    """Find a use its connector. Return whether it has one that it did not have before."""
    try:
        connector, routed = stores.route(reference)
    except SecretError as error:
        use.address, use.connector, use.due_at = str(reference.address), None, None
        use.state, use.message = Use.State.FAILING, str(error)
        return False
    use.address, is_new = str(routed.address), use.connector_id != connector.pk
    if is_new:
        use.connector, use.state, use.message, use.failures = connector, Use.State.UNREAD, "", 0
        use.due_at = timezone.now() + FIRST_READING_AFTER if connector.refresh_seconds else None
    elif connector.per_cluster:
        use.due_at = timezone.now()  # It may read the project's files, which may be what has changed.
    return is_new
