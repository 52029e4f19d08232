"""What follows when a policy changes. Callers hold a transaction."""

from django.db.models import Q, QuerySet

from apps.clusters.actions.locking import reindex
from apps.clusters.locks import lock_all
from apps.clusters.models import BLOCKED, Cluster
from apps.policies import scan_queue
from apps.policies.models import Policy


def reached_by(policy: Policy) -> QuerySet[Cluster]:
    return Cluster.objects.filter(Q(project=policy.project_id) if policy.project_id else Q())


def lock_one(cluster: Cluster) -> None:
    lock_all(Cluster.objects.filter(pk=cluster.pk))


def shaped_by(policy: Policy) -> list[Cluster]:
    """Return the clusters whose inputs may depend on a policy."""
    return list(
        Cluster.objects.all() if policy.module_id else Cluster.objects.filter(rule_installations__policy=policy)
    )


def spread(reached: QuerySet[Cluster], shaped: list[Cluster]) -> None:
    """Index anew the clusters whose inputs may have changed, plan anew what was blocked, and scan them all."""
    reindex(shaped)
    for cluster in reached.filter(plans__status=BLOCKED).order_by("project_id", "pk").distinct():
        cluster.ask_for_plan()
    scan_queue.hurry(reached)


def spread_from(policy: Policy) -> None:
    spread(reached_by(policy), shaped_by(policy))


def spread_on(cluster: Cluster) -> None:
    spread(Cluster.objects.filter(pk=cluster.pk), [cluster])
