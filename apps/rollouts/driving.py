"""Moving a rollout on as far as it will go now. All that it knows is in the database, and it calls no cluster.

Callers hold the project's lock.
"""

from operator import attrgetter

from django.utils import timezone

from apps.accounts.models import User
from apps.base.timing import from_now
from apps.plans.models import Plan
from apps.rollouts import health, undoing
from apps.rollouts.events import record_rollout
from apps.rollouts.following import follow_plans
from apps.rollouts.models import Rollout, Target
from apps.rollouts.starting import Waits, start_next, withdraw_unproved
from apps.rollouts.targets import editing
from pilotage.wording import listed

State, Status = Target.State, Rollout.Status

# A cluster that is away for a minute must not cost an approval, nor one that stays away hold up newer changes.
ATTEMPTS_HELD_FOR = 3

_MOVING = ["status", "stage", "soak_until", "holds"]


def advance(rollout: Rollout) -> None:
    before = attrgetter(*_MOVING)(rollout)
    with editing(rollout) as targets:
        follow_plans(rollout, targets)
        health.watch(rollout, targets)
        failed = [each.cluster.name for each in targets if each.state == State.FAILED]
        if failed and rollout.is_open and rollout.status not in Rollout.FAILED:
            rollout.status, rollout.soak_until = Status.HALTED, None
            record_rollout(rollout, None, "halted", f"halted {rollout}, as it failed on {listed(failed)}")
        if rollout.status in Rollout.FAILED:
            undoing.roll_back_failed_stages(rollout, targets)
        undoing.follow_rollbacks(rollout, targets)
        if rollout.status in Rollout.FAILED:
            _stay_halted(rollout, targets)
        elif rollout.is_open and rollout.status != Status.PAUSED:
            _go_on(rollout, targets)
    if attrgetter(*_MOVING)(rollout) != before:
        rollout.save(update_fields=_MOVING)


def end(rollout: Rollout, targets: list[Target], status: Rollout.Status, actor: User | None, message: str) -> None:
    for target in targets:
        if target.state in Target.UNSTARTED and target.plan.status != Plan.Status.APPLYING:
            target.move(State.UNTOUCHED, target.message if target.state == State.STUCK else "")
    rollout.status, rollout.holds, rollout.soak_until, rollout.finished_at = status, False, None, timezone.now()
    rollout.save(update_fields=[*_MOVING, "finished_at"])
    record_rollout(rollout, actor, status.value, message)


def _stay_halted(rollout: Rollout, targets: list[Target]) -> None:
    """Once nothing is being written, a fix may take its place."""
    undone = [each.undo_plan for each in targets if each.state == State.ROLLING_BACK and each.undo_plan]
    rollout.status = Status.ROLLING_BACK if undone else Status.HALTED
    rollout.holds = any(plan.status in Plan.WORKING for plan in undone) or any(
        each.state == State.APPLYING and each.started for each in targets
    )


def _go_on(rollout: Rollout, targets: list[Target]) -> None:
    while rollout.stage < len(rollout.laid_out):
        in_stage = [each for each in targets if each.stage == rollout.stage]
        if not _is_passed(rollout, in_stage):
            _set_status(rollout, targets, in_stage, start_next(rollout, targets, in_stage))
            return
        if any(each.state == State.APPLIED for each in in_stage):
            message = f"passed the stage {rollout.laid_out[rollout.stage].name} of {rollout}"
            record_rollout(rollout, None, "stage_passed", message)
        withdraw_unproved(rollout, targets, in_stage)
        rollout.stage, rollout.soak_until = rollout.stage + 1, None
    end(rollout, targets, Status.DONE, None, f"finished {rollout}")


def _is_passed(rollout: Rollout, in_stage: list[Target]) -> bool:
    if not all(each.state in Target.PASSED for each in in_stage):
        return False
    soak = rollout.laid_out[rollout.stage].soak_seconds
    if rollout.emergency_reason or not soak or not any(each.state == State.APPLIED for each in in_stage):
        return True
    rollout.soak_until = rollout.soak_until or from_now(soak)
    return rollout.soak_until <= timezone.now() and all(health.is_fresh(rollout, each) for each in in_stage)


def _set_status(rollout: Rollout, targets: list[Target], in_stage: list[Target], waits: Waits) -> None:
    under_way = [each for each in in_stage if each.state in Target.IN_FLIGHT or rollout.soak_until]
    approved = (each for each in in_stage if each.cleared or each.started or each.approved_plan_id)
    is_retrying = any(
        each.state == State.PLANNING or (each.retry_at and each.attempts < ATTEMPTS_HELD_FOR) for each in approved
    )
    rollout.holds = waits.approved or is_retrying or any(each.started for each in under_way)
    if under_way or (waits.for_time and not waits.for_a_person):
        rollout.status = Status.RUNNING
    elif any(each.state == State.PLANNING for each in (targets if waits.for_a_person else in_stage)):
        rollout.status = Status.PLANNING
    elif waits.for_a_person:
        rollout.status = Status.READY
    elif all(each.state in Target.PASSED or each.plan.status == Plan.Status.CANCELLED for each in targets):
        end(rollout, targets, Status.ABORTED, None, f"ended {rollout}, as its plans were cancelled")
    else:
        rollout.status = Status.STUCK
