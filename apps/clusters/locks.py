"""The one order of locks: a transaction that changes several of a cluster's rows locks the cluster's own row first."""

import contextlib
from collections.abc import Iterator

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet

from apps.clusters.models import Cluster
from apps.projects.models import Project


@contextlib.contextmanager
def cluster_transaction(cluster_id: int) -> Iterator[None]:
    with transaction.atomic():
        if connection.vendor == "postgresql":
            # A worker that freezes or is cut off in here must not keep its successor waiting for the lock.
            with connection.cursor() as cursor:
                limit = f"{settings.PILOTAGE_LEASE_SECONDS * 1000:.0f}"
                cursor.execute("SELECT set_config('idle_in_transaction_session_timeout', %s, true)", [limit])
        Cluster.objects.filter(pk=cluster_id).select_for_update(no_key=True).values_list("pk").first()
        yield


def lock_all(clusters: QuerySet[Cluster]) -> None:
    """Call this before changing what many clusters share. Whoever locks several does so under their project's lock."""
    projects = Project.objects.filter(pk__in=clusters.values("project")).order_by("pk")
    for rows in (projects, clusters.order_by("project_id", "pk")):
        list(rows.select_for_update(no_key=True).values_list("pk"))
