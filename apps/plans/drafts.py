"""Freezing everything that a plan is made from."""

from dataclasses import dataclass

from apps.base.errors import ActionError
from apps.clusters.inputs import inputs_of
from apps.clusters.models import Snapshot
from apps.plans import inventory, snapshots
from apps.plans.models import Plan
from apps.projects.models import Revision
from pilotage.plan.model import Request


@dataclass(frozen=True)
class Draft:
    """`names` is every instance that is declared or has something in the cluster, dependencies first."""

    request: Request
    revision: Revision
    names: list[str]
    snapshots: dict[str, Snapshot]
    applied: dict[str, Snapshot]
    writes_versions: dict[str, int]
    notices: tuple[str, ...]


def prepare(plan: Plan) -> Draft:
    cluster = plan.cluster
    inputs = inputs_of(cluster)
    if inputs.cluster.unsupported:
        raise ActionError(" ".join(inputs.cluster.unsupported))
    taken, unrendered = snapshots.take(cluster, inputs)
    # Read before the inventory, so that a write between the two makes this plan stale and not wrong.
    rows = list(cluster.instances.select_related("applied_snapshot"))
    owned = inventory.read(cluster)

    declared = {instance.name: instance for instance in inputs.cluster.instances}
    applied = {row.name: row.applied_snapshot for row in rows if row.applied_snapshot}
    names = list(dict.fromkeys([*declared, *(row.name for row in rows), *(o.owner.instance for o in owned.values())]))
    request = Request(
        label=str(plan).replace(" ", "-"),
        rendered=snapshots.rendered_of(taken.values()),
        declared=declared,
        applied=snapshots.specs_of(applied.values()),
        inventory=owned,
        selected=frozenset(plan.instances or names),
        unrendered=unrendered,
        full=plan.full,
    )
    versions = {row.name: row.writes_version for row in rows}
    return Draft(request, inputs.revision, names, taken, applied, versions, inputs.cluster.notices)
