"""Whose turn it is in the present stage, and what each of the others is waiting for."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q

from apps.clusters.locks import cluster_transaction
from apps.clusters.models import Cluster, Health, Instance
from apps.plans import automation, gates
from apps.plans.models import Change, Pause, Plan, PlannedInstance
from apps.rollouts.models import Rollout, Target
from apps.rollouts.targets import member
from pilotage.fleet.stages import position_of

NEEDS_APPROVAL = "Needs approval."

State = Target.State


@dataclass
class Waits:
    """Whether any cluster of the stage waits `for_a_person`, `for_time` to pass, or has a person's approval unused."""

    for_a_person: bool = False
    for_time: bool = False
    approved: bool = False


def start_next(rollout: Rollout, in_stage: list[Target]) -> Waits:
    stage, waits = rollout.laid_out[rollout.stage], Waits()
    waiting = [each for each in in_stage if each.state == State.WAITING]
    room = stage.at_once - sum(map(_takes_room, in_stage))
    facts = _Facts(rollout, waiting)
    for target in waiting:
        is_approved = target.cleared and target.plan.status == Plan.Status.APPROVED
        if not is_approved and (cause := facts.why_a_person(target)):
            target.message, waits.for_a_person = cause, True
            continue
        closed = gates.closure(target.plan)
        cause = (closed.cause if closed else "") or facts.pause_over(target)
        if cause or room <= 0:
            target.message = cause or f"Waiting for its turn: {stage.at_once} at a time."
            waits.for_time, waits.approved = True, waits.approved or is_approved
        elif _start(rollout, target, by_rule=not is_approved):
            room -= 1
    return waits


def _takes_room(target: Target) -> bool:
    """A cluster that has stopped answering leaves its place to the others."""
    return target.state == State.APPLYING or (target.state == State.CHECKING and not target.cluster.check_error)


def _start(rollout: Rollout, target: Target, *, by_rule: bool) -> bool:
    why = f", as {target} is set to apply by itself" if by_rule else ""
    with cluster_transaction(target.cluster_id):
        if automation.launch(target.plan, f"started to apply {target.plan} to {target} in {rollout}{why}"):
            target.started = True
            target.move(State.APPLYING)
    return target.state == State.APPLYING


class _Facts:
    """Each is read once for the whole stage, and only if it is needed."""

    def __init__(self, rollout: Rollout, waiting: list[Target]) -> None:
        self._rollout, self._plans = rollout, [each.plan_id for each in waiting]

    def why_a_person(self, target: Target) -> str:
        """Empty if the cluster's own rule approves its plan."""
        rollout = self._rollout
        if not (rollout.automatic and target.cluster.applies_by_itself) or rollout.laid_out[target.stage].own_approval:
            missing = gates.approvals_missing(target.plan)
            return f"Needs {missing} more approval{'s' * (missing > 1)}." if target.cleared else NEEDS_APPROVAL
        if target.plan_id in self._confirming:
            return "Needs approval, as a change needs confirming."
        for row in self._unproven:
            is_same = row.name in self._changed[target.plan_id] or row.template_id in self._templates[target.plan_id]
            if is_same and position_of(rollout.laid_out, member(row.cluster)) < target.stage:
                return f"Needs approval, as {row} is pending or unhealthy in an earlier stage."
        return ""

    def pause_over(self, target: Target) -> str:
        """A rollback is what a person who has paused everything may well want next."""
        for pause in () if self._rollout.undoes_id else self._pauses:
            is_ours = pause.instance is None or pause.instance.name in self._changed[target.plan_id]
            if pause.cluster_id in (None, target.cluster_id) and is_ours:
                return f"Automation is paused for {pause}: {pause.reason}"
        return ""

    @cached_property
    def _pauses(self) -> list[Pause]:
        return list(Pause.objects.in_force().select_related("cluster", "instance"))

    @cached_property
    def _confirming(self) -> set[int]:
        return set(Change.objects.filter(plan__in=self._plans).exclude(confirmation="").values_list("plan", flat=True))

    @cached_property
    def _changed(self) -> dict[int, set[str]]:
        names = defaultdict(set)
        for plan, name in PlannedInstance.objects.filter(plan__in=self._plans, changed=True).values_list(
            "plan", "name"
        ):
            names[plan].add(name)
        return names

    @cached_property
    def _templates(self) -> dict[int, set[int]]:
        templates = defaultdict(set)
        rows = Instance.objects.filter(cluster__plans__in=self._plans, template__isnull=False)
        for plan, name, template in rows.values_list("cluster__plans", "name", "template"):
            if name in self._changed[plan]:
                templates[plan].add(template)
        return templates

    @cached_property
    def _unproven(self) -> list[Instance]:
        """However it came about: a halt, an abort, a skip, or a change that was planned apart."""
        clusters = Cluster.objects.filter(project=self._rollout.project_id, connection__isnull=False, orphaned=False)
        rows = Instance.objects.filter(cluster__in=clusters)
        return list(
            rows.filter(Q(pk__in=rows.pending()) | Q(health=Health.FAILED)).select_related("cluster__environment")
        )
