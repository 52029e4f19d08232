"""Putting plans and checks in the queue, for people and for automation. Callers hold a transaction."""

from collections.abc import Collection

from django.db.models import F
from django.utils import timezone

from apps.base import broker
from apps.base.timing import claim_expiry
from apps.clusters.models import Cluster
from apps.plans.models import Plan


def queue_plan(cluster: Cluster, **fields: object) -> Plan:
    plan = Plan.objects.create(cluster=cluster, due_at=timezone.now(), **fields)
    broker.send("plan", plan.pk)
    return plan


def is_busy(cluster: Cluster) -> bool:
    """A plan made now may be overtaken by the one being applied, so the automatic plan after that is still needed."""
    return cluster.plans.filter(status=Plan.Status.APPLYING).exists()


def replaces_automatic(cluster: Cluster, instances: Collection[str]) -> bool:
    """A person's plan of the whole cluster takes the automatic one's place, unless that would be applied by itself."""
    return not (instances or cluster.applies_by_itself or is_busy(cluster))


def answer_inputs(cluster: Cluster) -> None:
    """Note that the present inputs are being seen to, which supersedes automatic plans that nobody has approved."""
    Cluster.objects.filter(pk=cluster.pk).update(planned_version=F("inputs_version"))
    supersede(cluster, Plan.Purpose.SYNC)


def supersede(cluster: Cluster, purpose: Plan.Purpose) -> None:
    older = cluster.plans.filter(automatic=True, purpose=purpose, status__in=Plan.UNAPPROVED)
    older.update(status=Plan.Status.SUPERSEDED, waiting_for="", due_at=None, finished_at=timezone.now())


def queue_check(cluster_id: int) -> None:
    """The check sets the time of the next. If it is lost on the way, the one set here brings it back."""
    Cluster.objects.filter(pk=cluster_id).update(check_due_at=claim_expiry())
    broker.send("check", cluster_id)
