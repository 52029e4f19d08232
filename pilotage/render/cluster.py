"""Everything that a cluster would be given, worked out without asking the cluster."""

from pilotage.objects import Manifest
from pilotage.project.own_instances import NODES
from pilotage.project.resolved import ResolvedCluster
from pilotage.render.kinds import Kinds
from pilotage.render.namespaces import implied_namespaces, namespace_manifest, place
from pilotage.render.renderer import Renderer, refuse_duplicates


def render_cluster(renderer: Renderer, cluster: ResolvedCluster) -> list[Manifest]:
    """Return the Namespaces that Pilotage adds, then each instance's objects, dependencies first. Some are sealed.

    What is declared for nodes is left out: whoever applied it as objects would create Nodes.
    """
    renderer.build_ahead(cluster.instances)
    instances = [renderer.render(each) for each in cluster.instances if each.name != NODES]
    kinds = Kinds(obj.manifest for instance in instances for each in instance.kustomizations for obj in each.objects)
    owned = []
    for instance in instances:
        for kustomization in instance.kustomizations:
            for obj in kustomization.objects:
                manifest = kinds.settled(obj).manifest
                place(manifest, kustomization.spec.namespace, kinds)
                owned.append((f"{instance.spec.name}/{kustomization.spec.name}", manifest))
    refuse_duplicates(owned)
    return [*map(namespace_manifest, implied_namespaces(instances)), *(manifest for _, manifest in owned)]
