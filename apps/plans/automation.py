"""What Pilotage does by itself: planning changed inputs, applying where it may, trying again, and repairing drift.

Callers hold a transaction.
"""

from collections.abc import Collection, Iterable
from itertools import takewhile

from django.utils import timezone

from apps.clusters.models import Cluster, Drift
from apps.plans import queue
from apps.plans.events import record_plan
from apps.plans.models import Pause, Plan, Step
from apps.plans.queueing import answer_inputs, queue_plan, supersede
from apps.plans.timing import from_now
from pilotage.plan.gates import Gate

LONGEST_RETRY_SECONDS = 3600
MOST_DOUBLINGS = 12

Purpose, Status = Plan.Purpose, Plan.Status
WORTH_RETRYING: Collection[str] = (Status.FAILED, Status.STALE)


def unpaused(cluster: Cluster, instances: Iterable[str]) -> list[str]:
    paused = set(Pause.objects.over(cluster).values_list("instance__name", flat=True))
    return [] if None in paused else [name for name in instances if name not in paused]


def plan_pending(cluster: Cluster) -> Plan | None:
    """Plan the instances whose inputs have changed, and those alone, so that no drift is repaired unasked."""
    answer_inputs(cluster)
    if not (names := unpaused(cluster, cluster.instances.pending().values_list("name", flat=True))):
        return None
    return queue_plan(cluster, automatic=True, unattended=cluster.applies_by_itself, instances=names)


def plan_repair(cluster: Cluster) -> None:
    """Call this after a check. An instance whose repair is waiting for a person gets no second one."""
    drifted = list(cluster.instances.filter(drift=Drift.DRIFTED).values_list("name", flat=True))
    if not drifted:
        supersede(cluster, Purpose.REPAIR)
    elif cluster.drift_mode == Cluster.DriftMode.REPAIR:
        waiting = cluster.plans.filter(purpose=Purpose.REPAIR, status__in=Plan.OPEN).values_list("instances", flat=True)
        seen_to = {name for names in waiting for name in names}
        if names := unpaused(cluster, (name for name in drifted if name not in seen_to)):
            queue_plan(cluster, purpose=Purpose.REPAIR, automatic=True, unattended=True, instances=names)


def may_go_on(plan: Plan) -> bool:
    """Whether the settings and pauses of this moment still let an unattended plan be applied."""
    cluster = Cluster.objects.get(pk=plan.cluster_id)
    is_repair = plan.purpose == Purpose.REPAIR
    allowed = cluster.drift_mode == Cluster.DriftMode.REPAIR if is_repair else cluster.applies_by_itself
    changed = list(plan.planned_instances.filter(changed=True).values_list("name", flat=True))
    return allowed and unpaused(cluster, changed) == changed


def start(plan: Plan) -> None:
    """Approve a ready plan by the cluster's own rule, and apply it."""
    now = timezone.now()
    Plan.objects.filter(pk=plan.pk, status=Status.READY).update(status=Status.APPLYING, approved_at=now, due_at=now)
    record_plan(plan, None, "approved", f"approved {plan}, as {plan.cluster} is set to {_rule(plan)} by itself")
    queue.send("apply", plan.pk)


def follow_up(plan: Plan, status: str) -> None:
    """Call this when a plan ends, unless it ended because the project itself is at fault."""
    if held := plan.held and unpaused(plan.cluster, plan.held):
        queue_plan(plan.cluster, automatic=True, instances=held, purpose=plan.purpose)
    if plan.automatic and plan.purpose == Purpose.SYNC and not plan.approved_by_id and status in WORTH_RETRYING:
        Plan.objects.filter(pk=plan.pk).update(due_at=from_now(_retry_delay(plan)))


def _retry_delay(plan: Plan) -> float:
    """Start from the kustomizations' `retry_interval`, and double with each failure in a row."""
    gates = plan.steps.filter(state=Step.State.FAILED).values_list("gate", flat=True)
    interval = min((Gate.model_validate(gate).retry_interval for gate in gates), default=Gate().retry_interval)
    earlier = plan.cluster.plans.filter(pk__lt=plan.pk, automatic=True).exclude(status=Status.SUPERSEDED)
    failures = takewhile(WORTH_RETRYING.__contains__, earlier.values_list("status", flat=True)[:MOST_DOUBLINGS])
    return min(interval * 2.0 ** len(list(failures)), max(interval, LONGEST_RETRY_SECONDS))


def _rule(plan: Plan) -> str:
    return "repair drift" if plan.purpose == Purpose.REPAIR else "apply"
