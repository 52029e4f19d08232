"""An upgrade never writes to a cluster by itself."""

from apps.clusters.upgrading import index_old_nodes
from apps.plans import pauses
from apps.plans.models import Pause

REASON = "Since the upgrade, plans set the labels, taints and annotations of nodes. Plan the cluster to review them."


def hold_old_nodes() -> None:
    for instance in index_old_nodes():
        if instance.cluster.applies_by_itself:
            pauses.begin(Pause(cluster=instance.cluster, instance=instance, reason=REASON))
