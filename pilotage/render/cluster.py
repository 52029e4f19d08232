"""Everything that a cluster would be given, worked out without asking the cluster."""

from pilotage.objects import Manifest
from pilotage.project.own_instances import NODES
from pilotage.project.resolved import ResolvedCluster
from pilotage.render.charts import ChartRenderer
from pilotage.render.kinds import Kinds
from pilotage.render.namespaces import implied_namespaces, namespace_manifest, place
from pilotage.render.renderer import Renderer, refuse_duplicates
from pilotage.render.result import RenderedInstance


def render_cluster(renderer: Renderer, cluster: ResolvedCluster, charts: ChartRenderer | None = None) -> list[Manifest]:
    """Return the Namespaces that Pilotage adds, then each instance's objects, dependencies first. Some are sealed.

    What is declared for nodes is left out: whoever applied it as objects would create Nodes.
    """
    instances = render_instances(renderer, cluster, charts)
    kinds = Kinds(manifest for instance in instances for manifest in instance.manifests)
    owned = []
    for instance in instances:
        for kustomization in instance.kustomizations:
            for obj in kustomization.objects:
                manifest = kinds.settled(obj).manifest
                place(manifest, kustomization.spec.namespace, kinds)
                owned.append((f"{instance.spec.name}/{kustomization.spec.name}", manifest))
    refuse_duplicates(owned)
    return [*map(namespace_manifest, implied_namespaces(instances)), *(manifest for _, manifest in owned)]


def render_instances(
    renderer: Renderer, cluster: ResolvedCluster, charts: ChartRenderer | None
) -> list[RenderedInstance]:
    """Those with charts are rendered last, as in a plan, so that they see the others' CRDs."""
    renderer.build_ahead(cluster.instances)
    instances, rendered = [each for each in cluster.instances if each.name != NODES], {}
    for instance in sorted(instances, key=lambda each: each.has_charts):
        rendered[instance.name] = renderer.render(instance, charts)
        if charts:
            charts.expect(rendered[instance.name].manifests)
    return [rendered[each.name] for each in instances]
