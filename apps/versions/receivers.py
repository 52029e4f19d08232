"""How cells follow a cluster's inputs and a project's credentials."""

from django.dispatch import receiver

from apps.clusters.indexing import index_instances, instances_indexed
from apps.clusters.inputs import Inputs
from apps.clusters.models import Cluster
from apps.projects.models import Project
from apps.projects.signals import credentials_changed
from apps.versions import bumping, checking, indexing
from apps.versions.models import Cell


@receiver(instances_indexed)
def index_cells(cluster: Cluster, inputs: Inputs, **_: object) -> None:
    indexing.index_cells(cluster, inputs)
    if bumping.drop_overtaken(cluster, inputs):
        index_instances(cluster)


@receiver(credentials_changed)
def look_up_again(project: Project, **_: object) -> None:
    indexing.index_project(project)
    checking.hurry(Cell.objects.filter(instance__cluster__project=project).exclude(message=""))
