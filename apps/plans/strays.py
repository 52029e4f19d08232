"""Creates that arrive late.

No precondition stops a stalled worker's create once the object is absent again, say because a later plan deleted it.
So checks look for the objects of creates that went unanswered, and put those that have appeared into the inventory.
"""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from apps.clusters.locks import cluster_transaction
from apps.clusters.models import Cluster
from apps.plans import instances, inventory
from apps.plans.lease import is_free_of_writes
from apps.plans.models import Change, InventoryItem
from pilotage.kube.client import KubeClient
from pilotage.kube.live import read_live
from pilotage.plan.model import Owned, Remembered
from pilotage.project.resolved import KustomizationRef

WATCHED_FOR = timedelta(days=1)


def unanswered_creates() -> QuerySet[Change]:
    creates = [Change.Action.CREATE, Change.Action.REPLACE]
    return Change.objects.filter(unanswered_at__gt=timezone.now() - WATCHED_FOR, action__in=creates)


def reclaim(cluster: Cluster, client: KubeClient) -> None:
    changes = {c.key: c for c in unanswered_creates().filter(plan__cluster=cluster).defer("sides", "intent")}
    if not changes:
        return
    installation, versions = inventory.this_installation(), dict(cluster.instances.values_list("pk", "writes_version"))
    forgotten = {key: changes[key].api_version for key in changes.keys() - inventory.read(cluster).keys()}
    strays = [
        changes[key]
        for key, live in read_live(client, forgotten, installation.selector).items()
        if installation.owns(live, "") and not InventoryItem.objects.filter(uid=live["metadata"]["uid"]).exists()
    ]
    if not strays:
        return
    with cluster_transaction(cluster.pk):
        if is_free_of_writes(cluster) and versions == dict(cluster.instances.values_list("pk", "writes_version")):
            for change in strays:
                owner = KustomizationRef(instance=change.instance, kustomization=change.kustomization)
                entry = Owned(change.key, change.api_version, owner)
                inventory.claim(cluster, [Remembered(entry, change.intent["manifest"])])
                instances.note_writes(change.plan, [change.instance])
            cluster.ask_for_plan()
