"""What an upgrade does to stored clusters, beyond migrating their rows."""

from collections.abc import Iterator

from apps.clusters.actions.locking import locked_files
from apps.clusters.indexing import index_instances, index_nodes
from apps.clusters.models import Cluster, Instance
from pilotage.project.own_instances import NODES


def index_old_nodes() -> Iterator[Instance]:
    """Give their instance to nodes from a release whose plans left nodes alone. Each is yielded in its transaction."""
    for cluster in Cluster.objects.filter(orphaned=False, nodes__label_prefix="").distinct():
        with locked_files(cluster) as files:
            index_instances(cluster)
            index_nodes(cluster, files.clusters[cluster.declared_name])
            yield from cluster.instances.filter(name=NODES)
