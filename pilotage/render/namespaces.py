"""Which namespace each object lands in, and which Namespaces Pilotage has to add."""

from collections.abc import Iterable

from pilotage.objects import NAMESPACE, Manifest, dig, group_kind
from pilotage.project.resolved import KustomizationRef
from pilotage.render.kinds import Kinds
from pilotage.render.result import RenderedInstance

SYSTEM_NAMESPACES = frozenset({"default", "kube-node-lease", "kube-public", "kube-system"})

_CLUSTER_ROLE_BINDING = ("rbac.authorization.k8s.io", "ClusterRoleBinding")


def place(manifest: Manifest, namespace: str, kinds: Kinds) -> None:
    """Give an object the namespace unless it names one. A cluster-scoped one loses any that kustomize stamped."""
    metadata = manifest["metadata"]
    if kinds.is_cluster_scoped(manifest):
        metadata.pop("namespace", None)
    elif not (metadata.get("namespace") or kinds.needs_no_namespace(manifest)):
        metadata["namespace"] = namespace
    # The server takes a RoleBinding's subjects to be in its own namespace, but has none to assume here.
    if group_kind(manifest) == _CLUSTER_ROLE_BINDING and isinstance(manifest.get("subjects"), list):
        for subject in manifest["subjects"]:
            if dig(subject, "kind") == "ServiceAccount" and not subject.get("namespace"):
                subject["namespace"] = namespace


def implied_namespaces(instances: Iterable[RenderedInstance]) -> dict[str, list[KustomizationRef]]:
    """Return the namespaces that `create` asks for and no manifest declares, with the kustomizations that ask."""
    wanted: dict[str, list[KustomizationRef]] = {}
    declared = set(SYSTEM_NAMESPACES)
    for instance in instances:
        for kustomization in instance.kustomizations:
            spec = kustomization.spec
            if spec.create_namespace:
                reference = KustomizationRef(instance=instance.spec.name, kustomization=spec.name)
                wanted.setdefault(spec.namespace, []).append(reference)
            manifests = (obj.manifest for obj in kustomization.objects)
            declared.update(each["metadata"]["name"] for each in manifests if group_kind(each) == NAMESPACE)
    return {name: references for name, references in wanted.items() if name not in declared}


def namespace_manifest(name: str) -> Manifest:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
