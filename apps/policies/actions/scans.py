from django.db import transaction
from django.db.models import QuerySet

from apps.accounts.access import Right, reach, require
from apps.accounts.models import User
from apps.clusters.models import Cluster
from apps.policies import scan_queue


@transaction.atomic
def request_scan(user: User, cluster: Cluster | None = None) -> None:
    """Scan one cluster, or all that the caller operates."""
    if cluster or not reach(user, Right.OPERATE).anywhere:
        require(user, Right.OPERATE, cluster)
    clusters: QuerySet[Cluster] = Cluster.objects.visible_to(user, Right.OPERATE)
    scan_queue.hurry(clusters.filter(pk=cluster.pk) if cluster else clusters)
