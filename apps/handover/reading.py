"""A cluster's Flux Kustomizations as they are now, beside what the project renders."""

from dataclasses import dataclass
from functools import partial

from apps.base.errors import ConflictError
from apps.clusters.access import open_client
from apps.clusters.inputs import inputs_of
from apps.clusters.models import Cluster
from apps.clusters.snapshots import specs_of
from apps.plans import inventory, snapshots
from apps.projects.fetching import shelf_of
from pilotage.handover.kustomizations import read_kustomizations
from pilotage.handover.standings import Standing, standings_of
from pilotage.kube.errors import KubeError
from pilotage.plan.capabilities import capabilities_of
from pilotage.render.charts import ChartRenderer


@dataclass(frozen=True)
class Overview:
    standings: list[Standing]
    unrendered: dict[str, str]
    """The instances that do not render, with the cause. Their objects count as rendered by nothing."""


def read_overview(cluster: Cluster) -> Overview:
    """Nothing is rendered for a cluster with no Kustomizations, and otherwise only what no plan has rendered yet."""
    try:
        with open_client(cluster) as client:
            if not (kustomizations := read_kustomizations(client)):
                return Overview([], {})
            charts = ChartRenderer(shelf_of(cluster.project), partial(capabilities_of, client))
            taken = snapshots.Taken() if cluster.orphaned else snapshots.take(cluster, inputs_of(cluster), charts)
    except KubeError as error:
        raise ConflictError(f"The Flux Kustomizations cannot be read. {error}", code="cluster_unreadable") from None
    rows = cluster.instances.select_related("applied_snapshot")
    applied = specs_of(row.applied_snapshot for row in rows if row.applied_snapshot)
    standings = standings_of(kustomizations, taken.rendered, inventory.read(cluster), applied)
    return Overview(list(standings.values()), taken.causes)
