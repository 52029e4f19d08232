"""Asking for a rollout: of chosen clusters, of an edit that touched many, or back from an earlier one."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.db import transaction

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.base.errors import ActionError, ConflictError
from apps.clusters.locks import cluster_transaction
from apps.clusters.models import Cluster
from apps.plans.actions import plan_edit
from apps.plans.events import record_plan
from apps.plans.models import Plan
from apps.plans.queueing import answer_inputs, is_busy, queue_plan
from apps.projects.models import Project
from apps.projects.revisions import locked
from apps.rollouts import driving, gathering
from apps.rollouts.actions.steering import abort, require_steering
from apps.rollouts.events import record_rollout
from apps.rollouts.models import Rollout, Strategy, Target
from apps.rollouts.targets import member, new_target
from apps.rollouts.undoing import way_back
from pilotage.fleet.stages import Stage, assign, position_of, the_rest, usual_stages
from pilotage.wording import listed


class Planned(NamedTuple):
    """`rollout` is the one that holds all the plans, if one does."""

    plans: list[Plan]
    rollout: Rollout | None


def request_rollout(
    user: User, project: Project, stages: list[Stage] | None = None, *, roll_back: bool | None = None
) -> Rollout:
    """With no stages, it has the project's, and all the clusters that the caller sees."""
    with locked(project):
        seen = project.clusters.all().visible_to(user).filter(orphaned=False)
        clusters = list(
            seen.select_related("environment", "connection").defer("connection__credentials").order_by("pk")
        )
        strategy = Strategy.objects.filter(project=project).first()
        stages, positions = _chosen(clusters, stages, strategy)
        clusters = [each for each in clusters if each.name in positions]
        for cluster in clusters:
            require(user, Right.OPERATE, cluster)
        _require_connected(project, clusters)
        _make_way(user, clusters)
        rollout = Rollout(project=project, created_by=user)
        rollout.roll_back = (strategy is None or strategy.roll_back) if roll_back is None else roll_back
        rollout.lay_out(stages)
        rollout.save()
        for cluster in clusters:
            with cluster_transaction(cluster.pk):
                if not is_busy(cluster):
                    answer_inputs(cluster)
                    cluster.refresh_from_db(fields=["planned_version"])
                _add(user, rollout, cluster, positions[cluster.name])
        record_rollout(rollout, user, "created", f"asked for {rollout} of {project}")
        driving.advance(rollout)
    return rollout


def roll_back(user: User, rollout: Rollout) -> Rollout:
    """Abort it if it is open, and ask for a rollout that takes back what it wrote, the last stage first."""
    require_steering(user, rollout)
    with locked(rollout.project):
        if any(each.is_being_written for each in rollout.targets.select_related("plan", "undo_plan")):
            raise ConflictError("A cluster is being written to. Wait for that, or abort first.", code="wrong_state")
        written = rollout.targets.exclude(first_written=None).select_related("cluster", "first_written__cluster")
        ways = {target: earlier for target in written.order_by("cluster") if (earlier := way_back(target))}
        if not ways:
            message = f"Rollout {rollout.pk} has left nothing that could be rolled back to an earlier state."
            raise ConflictError(message, code="nothing_to_roll_back")
        if Rollout.objects.filter(undoes=rollout).exclude(status__in=Rollout.ENDED).exists():
            raise ConflictError(f"Another rollout is rolling {rollout} back already.", code="wrong_state")
        rollout.refresh_from_db(fields=["status"])
        if rollout.is_open:
            abort(user, rollout)
        back = Rollout(project=rollout.project, created_by=user, undoes=rollout, roll_back=False)
        hurried = {"soak_seconds": 0, "health_gate": False, "own_approval": False}
        back.lay_out([each.model_copy(update=hurried) for each in reversed(rollout.laid_out)])
        back.save()
        for target, earlier in ways.items():
            fields = {"purpose": Plan.Purpose.ROLLBACK, "rollback_to": earlier, "instances": target.instances}
            _add(user, back, target.cluster, len(back.stages) - 1 - target.stage, **fields)
        record_rollout(back, user, "created", f"asked for {back}, to roll {rollout} back")
        driving.advance(back)
    return back


@transaction.atomic
def plan_edits(user: User, edited: Mapping[Cluster, Collection[str]]) -> Planned:
    """Plan an edit of these instances on each connected cluster. Those of one project that need review go together."""
    connected = sorted((each for each in edited if each.connected), key=lambda each: (each.project_id, each.pk))
    plans: list[Plan] = []
    for project in dict.fromkeys(each.project for each in connected):
        with locked(project):
            own = [plan_edit(user, each, edited[each]) for each in connected if each.project == project]
            if len(reviewed := [plan.pk for plan in own if not plan.unattended]) > 1:
                Plan.objects.filter(pk__in=reviewed).update(seeks_rollout=True)
            gathering.gather(project, user)
        plans += own
    holding = list(Target.objects.filter(plan__in=plans).open().values_list("rollout", flat=True))
    is_one = len(holding) == len(plans) > 1 and len(set(holding)) == 1
    return Planned(plans, Rollout.objects.get(pk=holding[0]) if is_one else None)


def _chosen(
    clusters: list[Cluster], stages: list[Stage] | None, strategy: Strategy | None
) -> tuple[list[Stage], dict[str, int]]:
    if stages is not None:
        return stages, assign(stages, [member(each) for each in clusters])
    members = [member(each) for each in clusters if each.connected]
    own = strategy.laid_out if strategy else usual_stages(members)
    return [*own, the_rest(own, own_approval=bool(strategy))], {each.name: position_of(own, each) for each in members}


def _require_connected(project: Project, clusters: list[Cluster]) -> None:
    if not clusters:
        raise ActionError(f"{project} has no connected cluster to roll out to. Connect one first.")
    if unconnected := [each.name for each in clusters if not each.connected]:
        raise ActionError(f"Pilotage has no credentials for {listed(unconnected)}. Connect or leave out each of those.")


def _make_way(user: User, clusters: list[Cluster]) -> None:
    for other in Rollout.objects.filter(pk__in=Target.objects.open().filter(cluster__in=clusters).values("rollout")):
        if other.holds:
            names = listed(map(str, other.targets.filter(cluster__in=clusters).select_related("cluster")))
            raise ConflictError(f"Rollout {other.pk} is under way on {names}. Wait, or abort it.", code="cluster_busy")
        if not other.undoes_id:
            require_steering(user, other)
            gathering.supersede(other, user, "another was asked for")


def _add(user: User, rollout: Rollout, cluster: Cluster, stage: int, **fields: object) -> None:
    plan = queue_plan(cluster, created_by=user, staged=True, **fields)
    record_plan(plan, user, "requested", f"asked for {plan} for {cluster}, in {rollout}")
    new_target(rollout, plan, stage).save()
