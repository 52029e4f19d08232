"""Loading a rollout's targets, and giving them plans. Callers hold the project's lock."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter

from django.utils import timezone

from apps.clusters.locks import cluster_transaction
from apps.clusters.models import Cluster
from apps.plans.instances import overtaken
from apps.plans.models import Plan
from apps.plans.queueing import queue_plan
from apps.rollouts.models import Rollout, Target
from apps.secrets.models import Use
from pilotage.fleet.stages import Member
from pilotage.objects import canonical

State, Status = Target.State, Plan.Status

_content = attrgetter(*(field.attname for field in Target._meta.fields))


def member(cluster: Cluster) -> Member:
    return Member(cluster.name, cluster.environment.name if cluster.environment else "", cluster.labels)


@contextmanager
def editing(rollout: Rollout) -> Iterator[list[Target]]:
    """Give the targets, and then save those that were changed."""
    targets = list(rollout.targets.all().whole())
    for target in targets:
        target.plan.cluster = target.cluster
    before = list(map(_content, targets))
    yield targets
    for target, content in zip(targets, before, strict=True):
        if _content(target) != content:
            target.save()


def inputs_mark(cluster: Cluster) -> str:
    digests = cluster.instances.exclude(inputs_digest="").order_by("name").values_list("name", "inputs_digest")
    return hashlib.sha256(canonical(list(digests))).hexdigest()


def has_newer_inputs(target: Target) -> bool:
    plan = target.plan
    read_at = (plan.repeats or plan).planned_at or plan.finished_at or timezone.now()
    rotated = Use.objects.filter(instance__cluster=target.cluster_id, changed_at__gt=read_at)
    return plan.purpose == Plan.Purpose.SYNC and (inputs_mark(target.cluster) != target.inputs or rotated.exists())


def new_target(rollout: Rollout, plan: Plan, stage: int = 0) -> Target:
    cluster = plan.cluster
    fields = {"inputs": inputs_mark(cluster), "seen_version": cluster.planned_version}
    return Target(rollout=rollout, cluster=cluster, stage=stage, plan=plan, **fields)


def adopt(target: Target, plan: Plan) -> None:
    """Give a target another plan. It is approved only if it turns out the same as one that was."""
    if target.cleared or (target.started and target.plan.approved_at):
        target.approved_plan = target.plan
    retire(target)
    plan.cluster = target.cluster
    target.plan, target.undo_plan, target.failure = plan, None, ""
    target.inputs, target.seen_version = inputs_mark(target.cluster), target.cluster.planned_version
    target.cleared = target.outdated = False
    target.started = target.started and target.first_written_id is not None
    target.retry_at = target.unsettled_since = None
    target.move(State.PLANNING)


def plan_again(target: Target, repeats: Plan | None = None) -> None:
    """Given a plan to repeat, it has that one's inputs, whatever has come since."""
    same = ("purpose", "automatic", "instances", "rollback_to_id", "created_by_id")
    fields = {name: getattr(target.plan, name) for name in same}
    inputs = target.inputs, target.seen_version
    adopt(target, queue_plan(target.cluster, staged=True, repeats=repeats, **fields))
    if repeats:
        target.inputs, target.seen_version = inputs


def interrupted_plan(target: Target) -> Plan | None:
    """Return the plan whose turn had come when its cluster stopped answering, if that is why the target is stuck."""
    plan = target.plan
    if plan.status != Status.FAILED or plan.started_at or plan.purpose != Plan.Purpose.SYNC or target.outdated:
        return None
    approved = next((each for each in (plan, target.approved_plan) if each and each.approved_at), None)
    return approved if approved and not overtaken(approved) else None


def retire(target: Target) -> None:
    """Supersede the plans that were there only for this target. One that a person has made their own stays."""
    for plan in filter(None, (target.plan, target.undo_plan)):
        statuses = Plan.UNSTARTED if target.cleared else Plan.UNAPPROVED
        if (plan.automatic or plan.staged or target.cleared) and plan.status in statuses:
            with cluster_transaction(target.cluster_id):
                ended = {"status": Status.SUPERSEDED, "due_at": None, "finished_at": timezone.now()}
                Plan.objects.filter(pk=plan.pk, status__in=statuses).update(**ended)
            plan.refresh_from_db(fields=["status"])
