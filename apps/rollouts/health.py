"""The health gate. It reads what checks have stored and asks for more of them, so it never waits for a cluster."""

from collections import defaultdict
from datetime import datetime

from django.utils import timezone

from apps.base.timing import from_now
from apps.clusters.models import Health, Instance
from apps.plans.queueing import queue_check
from apps.rollouts.models import Rollout, Target

SETTLING_SECONDS = 300
SHORTEST_INTERVAL, LONGEST_INTERVAL = 5, 60
CHECK_LOST_SECONDS = 180

State = Target.State


def watch(rollout: Rollout, targets: list[Target]) -> None:
    """Judge the instances that the rollout wrote to, until their stage is passed."""
    applied = [each for each in targets if each.state in (State.CHECKING, State.APPLIED)]
    watched = []
    for target in applied:
        if not (rollout.is_open and rollout.laid_out[target.stage].health_gate):
            target.move(State.APPLIED, target.message if target.state == State.APPLIED else "")
        elif target.state == State.CHECKING or (target.stage == rollout.stage and rollout.status not in Rollout.FAILED):
            watched.append(target)
    unwell = defaultdict(list)
    rows = Instance.objects.filter(health__in=(Health.FAILED, Health.PROGRESSING))
    for row in rows.filter(cluster__in=[each.cluster_id for each in watched]):
        unwell[row.cluster_id].append(row)
    for target in watched:
        _judge(target, [row for row in unwell[target.cluster_id] if row.name in target.instances])
        _keep_checking(rollout, target)


def is_fresh(rollout: Rollout, target: Target) -> bool:
    """A soak ends with a look at how things are after it."""
    is_gated = target.state == State.APPLIED and rollout.laid_out[target.stage].health_gate
    return not (is_gated and rollout.soak_until) or _checked_since(target, rollout.soak_until)


def _judge(target: Target, unwell: list[Instance]) -> None:
    failed = [row for row in unwell if row.health == Health.FAILED]
    if target.cluster.check_error:
        target.move(State.CHECKING, f"Its health cannot be checked. {target.cluster.check_error}")
    elif not _checked_since(target, target.plan.started_at or target.plan.created_at):
        target.move(State.CHECKING, "Waiting for a check of its health.")
    elif not unwell:
        target.unsettled_since = None
        target.move(State.APPLIED)
    elif failed or (target.unsettled_since and target.unsettled_since < from_now(-SETTLING_SECONDS)):
        row = (failed or unwell)[0]
        how = "is unhealthy" if failed else f"has not become healthy in {SETTLING_SECONDS // 60} minutes"
        target.failure = f"{row} {how}. {row.health_message}"
        target.move(State.FAILED)
    else:
        target.unsettled_since = target.unsettled_since or timezone.now()
        target.move(State.CHECKING, f"Waiting for {unwell[0]} to be healthy. {unwell[0].health_message}")


def _keep_checking(rollout: Rollout, target: Target) -> None:
    """One check at a time, so that a cluster that does not answer takes up no more than one thread."""
    asked = target.check_asked_at
    if asked and not _checked_since(target, asked) and asked > from_now(-CHECK_LOST_SECONDS):
        return
    if target.state == State.CHECKING:
        is_due = not _checked_since(target, from_now(-SHORTEST_INTERVAL))
    elif target.state == State.APPLIED and rollout.soak_until:
        interval = min(max(rollout.laid_out[target.stage].soak_seconds / 10, SHORTEST_INTERVAL), LONGEST_INTERVAL)
        is_over = rollout.soak_until <= timezone.now()
        is_due = not _checked_since(target, rollout.soak_until if is_over else from_now(-interval))
    else:
        is_due = False
    if is_due:
        target.check_asked_at = timezone.now()
        queue_check(target.cluster_id)


def _checked_since(target: Target, moment: datetime | None) -> bool:
    return bool(moment and target.cluster.checked_at and target.cluster.checked_at >= moment)
