"""The part of a check that concerns nodes. A cluster that declares none is not asked for them."""

from collections.abc import Collection, Mapping
from datetime import datetime

from django.db.models import F

from apps.clusters import live_nodes
from apps.clusters.events import record_on
from apps.clusters.models import Cluster, Instance
from apps.plans.inventory import this_installation
from pilotage.kube.client import KubeClient
from pilotage.objects import Manifest, ObjectKey
from pilotage.plan.ignoring import IgnoreRule
from pilotage.plan.model import Owned
from pilotage.plan.node_inspection import NodeInspection, inspect_nodes
from pilotage.project.own_instances import NODES
from pilotage.wording import listed


def inspect(
    cluster: Cluster,
    client: KubeClient,
    inventory: Mapping[ObjectKey, Owned],
    manifests: Mapping[ObjectKey, Manifest],
    rules: Collection[IgnoreRule],
) -> NodeInspection | None:
    return inspect_nodes(client, inventory, manifests, rules) if manifests or cluster.nodes.exists() else None


def record(cluster: Cluster, at: datetime, nodes: NodeInspection | None) -> None:
    if nodes is None:
        live_nodes.forget_seen(cluster)
    elif nodes.error:
        live_nodes.note_unread(cluster, nodes.error)
    else:
        live_nodes.note_seen(cluster, this_installation(), nodes.live, at)
        if nodes.joined:
            _plan_for(cluster, nodes.joined)


def record_failure(cluster: Cluster, message: str) -> None:
    if cluster.nodes.exists() or cluster.live_nodes.exists():
        live_nodes.note_unread(cluster, message)


def _plan_for(cluster: Cluster, joined: list[str]) -> None:
    """What was applied did not reach these nodes, so their instance is pending again."""
    settled = cluster.instances.filter(name=NODES, released=False, applied_digest=F("inputs_digest"))
    if settled.exclude(inputs_digest="").update(applied_digest=Instance.PARTLY_APPLIED):
        cluster.ask_for_plan()
        record_on(cluster, None, "node.joined", f"found that {listed(joined)} joined {cluster}")
