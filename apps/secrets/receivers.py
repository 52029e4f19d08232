"""How secrets join a cluster's inputs."""

from django.dispatch import receiver

from apps.clusters.indexing import instances_indexed
from apps.clusters.inputs import Inputs, amendments
from apps.clusters.models import Cluster
from apps.secrets import uses
from apps.secrets.wiring import with_mappings

amendments.append(with_mappings)


@receiver(instances_indexed)
def index_uses(cluster: Cluster, inputs: Inputs, **_: object) -> None:
    uses.index(cluster, inputs)
