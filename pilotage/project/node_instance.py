"""A cluster's nodes as an instance of their own, and what its templates require of them."""

from collections.abc import Iterable, Mapping

from pilotage.objects import Manifest
from pilotage.project.model import Cluster, Node, Template
from pilotage.project.own_instances import NODES
from pilotage.project.resolved import KustomizationRef, NodeNeed, ResolvedInstance, ResolvedKustomization

OWNER = KustomizationRef(instance=NODES, kustomization="nodes")


def prefixed(key: str, prefix: str) -> str:
    return key if "/" in key else f"{prefix}/{key}"


def node_manifest(
    name: str, prefix: str, labels: Mapping[str, str], taints: Iterable[Manifest], annotations: Mapping[str, str]
) -> Manifest:
    """Return the part of a Node that a project declares. It is never sent as it is."""
    metadata = {"labels": {prefixed(key, prefix): text for key, text in labels.items()}, "annotations": {**annotations}}
    spec = {"taints": sorted(taints, key=lambda taint: (taint["key"], taint["effect"]))}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, **metadata}, "spec": spec}


def node_instances(cluster: Cluster) -> list[ResolvedInstance]:
    """There is none unless some node has a label, a taint or an annotation."""
    nodes = sorted((each for each in cluster.nodes if each.has_marks), key=lambda each: each.name)
    kustomization = ResolvedKustomization(
        name=OWNER.kustomization,
        path=".",
        values={},
        create_namespace=False,
        wait=False,
        nodes=tuple(map(_manifest, nodes)),
    )
    return [ResolvedInstance(name=NODES, template="", kustomizations=(kustomization,))] if nodes else []


def node_needs(cluster: Cluster, templates: Mapping[str, Template]) -> dict[str, tuple[NodeNeed, ...]]:
    """Return the requirements of each enabled instance that has any."""
    prefixes = sorted({node.label_prefix for node in cluster.nodes})
    return {
        instance.name: tuple(
            NodeNeed(
                keys=tuple(dict.fromkeys([*(prefixed(each.key, prefix) for prefix in prefixes), each.key])),
                value=each.value,
                at_least=each.at_least,
            )
            for each in requirements
        )
        for instance in cluster.instances
        if instance.enabled and (requirements := templates[instance.template_name].document.spec.requirements)
    }


def _manifest(node: Node) -> Manifest:
    taints = (taint.model_dump(exclude_none=True) for taint in node.taints)
    return node_manifest(node.name, node.label_prefix, node.labels, taints, node.annotations)
