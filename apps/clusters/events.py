from typing import Any

from apps.accounts.models import User
from apps.activity.actions import record
from apps.clusters.models import Cluster


def record_on(
    cluster: Cluster, actor: User | None, verb: str, message: str, *, before: Any = None, after: Any = None
) -> None:
    """Write an event that those who see the cluster, through its project or its environment, can read."""
    record(actor, verb, message, project_id=cluster.project_id, cluster_id=cluster.pk, before=before, after=after)
