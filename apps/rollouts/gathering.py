"""Making one rollout of the plans that one change has brought. Callers hold the project's lock.

A rollout that has written nothing takes newer plans in. One that has, and is waiting for a person, is superseded, so
that the newer change starts from the first stage. One that is under way keeps to what was approved.
"""

from collections.abc import Collection, Iterable

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.clusters.locks import cluster_transaction
from apps.plans import automation
from apps.plans.models import Plan
from apps.projects.models import Project
from apps.rollouts import driving, targets
from apps.rollouts.events import record_rollout
from apps.rollouts.following import NO_LONGER_PENDING
from apps.rollouts.models import Rollout, Strategy, Target
from apps.rollouts.targets import editing, member
from pilotage.fleet.stages import position_of, the_rest, usual_stages

State, Status = Target.State, Plan.Status

_WORTH_TAKING = (*Plan.UNSTARTED, Status.FAILED)


def gather(project: Project, editor: User | None = None) -> None:
    """One change ends in one rollout, however it arrives. A person's edit is kept apart from other changes."""
    news = Plan.objects.filter(seeks_rollout=True).exclude(status__in=Plan.DROPPED)
    with_news = _open(project).filter(holds=False, targets__cluster__in=news.values("cluster"))
    concerned = Q(pk__in=list(with_news.values_list("pk", flat=True)))
    plans = _unplaced(project)
    hosts = _open(project).filter(concerned if editor else concerned | Q(created_by=None), automatic=True, holds=False)
    host = next(filter(_is_untouched, hosts), None)
    sharing = list(filter(_is_untouched, _open(project).filter(concerned)))
    if plans or len(sharing) > 1:
        for other in (each for each in sharing if each != host):
            supersede(other, None, "a newer change has more clusters")
        plans |= _unplaced(project)
    if plans and editor is None:
        waiting = Plan.objects.filter(automatic=True, unattended=False, purpose=Plan.Purpose.SYNC)
        plans = _newest(_outside_rollouts(waiting.filter(status__in=Plan.UNAPPROVED), project)) | plans
    taken = [plan for plan in plans.values() if plan.status in _WORTH_TAKING]
    if taken and (host or len(taken) > 1 or taken[0].cluster.applies_by_itself):
        _place(host or _new(project, editor), taken)


def supersede(rollout: Rollout, actor: User | None, why: str) -> None:
    """The plans that still hold look for another rollout, and a cluster that failed is planned anew."""
    with editing(rollout) as all_targets:
        for target in all_targets:
            with cluster_transaction(target.cluster_id):
                _let_go(target)
        driving.end(rollout, all_targets, Rollout.Status.SUPERSEDED, actor, f"superseded {rollout}: {why}")


def restage(project: Project) -> None:
    """Call this when a project's stages have changed."""
    for rollout in _open(project).filter(automatic=True, holds=False):
        if _is_untouched(rollout):
            _place(rollout, ())


def _open(project: Project) -> QuerySet[Rollout]:
    return project.rollouts.filter(undoes=None).exclude(status__in=Rollout.ENDED)


def _outside_rollouts(plans: QuerySet[Plan], project: Project) -> list[Plan]:
    placed = Target.objects.filter(rollout__in=_open(project)).values("cluster")
    return list(
        plans.filter(cluster__project=project).exclude(cluster__in=placed).select_related("cluster__environment")
    )


def _unplaced(project: Project) -> dict[int, Plan]:
    """Hand new plans to the rollouts that have their clusters, and return the others by cluster."""
    seeking = Plan.objects.filter(seeks_rollout=True)
    for rollout in _open(project).filter(holds=False):
        _take_news(rollout, _newest(seeking.filter(cluster__targets__rollout=rollout)))
    fresh = _outside_rollouts(seeking, project)
    _stop_seeking(fresh)
    return _newest(fresh)


def _let_go(target: Target) -> None:
    cluster = target.cluster
    has_plan = cluster.plans.filter(pk__gt=target.plan_id, purpose=Plan.Purpose.SYNC, status__in=Plan.OPEN).exists()
    still_holds = target.state in Target.UNSTARTED and target.plan.status in Plan.UNSTARTED
    if still_holds and not (has_plan or targets.has_newer_inputs(target)):
        Plan.objects.filter(pk=target.plan_id).update(seeks_rollout=True)
        return
    targets.retire(target)
    if target.state not in Target.PASSED and not (has_plan or cluster.orphaned):
        automation.plan_pending(cluster)


def _take_news(rollout: Rollout, plans: dict[int, Plan]) -> None:
    with editing(rollout) as all_targets:
        moved = [each for each in all_targets if each.cluster.planned_version > each.seen_version]
        changed = set(filter(targets.has_newer_inputs, moved))
        planned = [each for each in all_targets if each.cluster_id in plans]
        is_new = changed or any(not (each.state in Target.UNSTARTED or _is_held_back(each)) for each in planned)
        is_outdated = is_new and not _is_untouched(rollout)
        if not is_outdated:
            for target in moved:
                target.seen_version = target.cluster.planned_version
            for target in changed.difference(planned):
                targets.retire(target)
                if target.state == State.STUCK and not target.cluster.pending:
                    target.move(State.UNCHANGED, NO_LONGER_PENDING)
            for target in planned:
                _take(rollout, target, plans[target.cluster_id], is_new=target in changed)
    if is_outdated:
        supersede(rollout, None, "there are newer changes")
    else:
        _stop_seeking(list(Plan.objects.filter(seeks_rollout=True, cluster__targets__rollout=rollout)))


def _take(rollout: Rollout, target: Target, plan: Plan, *, is_new: bool) -> None:
    if _is_held_back(target) and not is_new:
        # A skipped cluster's plan, and one with other work in it, are left for a person, outside the rollout.
        if target.state != State.SKIPPED and {*plan.instances} <= {*(target.plan.instances or plan.instances)}:
            ended = {"status": Status.SUPERSEDED, "due_at": None, "finished_at": plan.created_at}
            with cluster_transaction(target.cluster_id):
                Plan.objects.filter(pk=plan.pk, automatic=True, status__in=Plan.UNAPPROVED).update(**ended)
    elif plan != target.plan:
        targets.adopt(target, plan)
        rollout.stage = min(rollout.stage, target.stage)
        rollout.emergency_reason = "" if is_new else rollout.emergency_reason
        rollout.save(update_fields=["stage", "emergency_reason"])


def _is_held_back(target: Target) -> bool:
    """What has failed or was skipped is not tried again with the same inputs, unless a person asks."""
    return target.state == State.SKIPPED or (target.started and target.state in Target.SET_BACK)


def _is_untouched(rollout: Rollout) -> bool:
    return rollout.status not in Rollout.FAILED and all(each.is_untouched for each in rollout.targets.all())


def _newest(plans: Iterable[Plan]) -> dict[int, Plan]:
    live = (plan for plan in plans if plan.status not in Plan.DROPPED)
    return {plan.cluster_id: plan for plan in sorted(live, key=lambda plan: plan.pk)}


def _stop_seeking(plans: Collection[Plan]) -> None:
    for plan in plans:
        with cluster_transaction(plan.cluster_id):
            Plan.objects.filter(pk=plan.pk).update(seeks_rollout=False)


def _new(project: Project, actor: User | None) -> Rollout:
    rollout = project.rollouts.create(automatic=True, created_by=actor)
    record_rollout(rollout, actor, "created", f"made {rollout} of {project}, as its clusters' inputs changed")
    return rollout


def _place(rollout: Rollout, plans: Collection[Plan]) -> None:
    """Lay an untouched rollout's stages out afresh, with these plans added."""
    Target.objects.bulk_create(targets.new_target(rollout, plan) for plan in plans)
    strategy = Strategy.objects.filter(project=rollout.project_id).first()
    with editing(rollout) as all_targets:
        stages = strategy.laid_out if strategy else usual_stages([member(each.cluster) for each in all_targets])
        rollout.lay_out([*stages, the_rest(stages, own_approval=bool(strategy))])
        for target in all_targets:
            position = position_of(stages, member(target.cluster))
            target.cleared = target.cleared and position == target.stage and not rollout.laid_out[position].own_approval
            target.stage = position
    rollout.stage, rollout.roll_back = 0, strategy is None or strategy.roll_back
    rollout.emergency_reason = "" if plans else rollout.emergency_reason
    rollout.save(update_fields=["stages", "stage", "roll_back", "emergency_reason"])
