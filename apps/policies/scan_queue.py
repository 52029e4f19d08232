"""Which clusters are due for a scan."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.base import claims
from apps.clusters.models import Cluster
from apps.policies.models import Policy, Scan


def hurry(clusters: QuerySet[Cluster]) -> None:
    """Have these scanned once the transaction commits."""
    ids = list(clusters.values_list("pk", flat=True))

    def start() -> None:
        Scan.objects.filter(cluster__in=ids).update(due_at=timezone.now())
        start_due()

    if ids:
        transaction.on_commit(start)


def start_due() -> None:
    watched = scanned_clusters()
    if new := list(watched.filter(scan=None).values_list("pk", flat=True)):
        Scan.objects.bulk_create((Scan(cluster_id=pk) for pk in new), ignore_conflicts=True)
    claims.queue_each(Scan.objects.filter(cluster__in=watched, due_at__lte=timezone.now()), "scan")


def scanned_clusters() -> QuerySet[Cluster]:
    """Those that are connected, and have a policy."""
    own = Policy.objects.current().filter(Q(project=None) | Q(project=OuterRef("project")))
    return Cluster.objects.filter(Exists(own), connection__isnull=False)
