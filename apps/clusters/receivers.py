"""What becomes of clusters when their project changes."""

from collections.abc import Mapping

from django.dispatch import receiver

from apps.accounts.models import User
from apps.base.errors import ConflictError
from apps.clusters.binding import bind_clusters
from apps.clusters.indexing import index_instances, index_nodes
from apps.clusters.inputs import files_of
from apps.projects.models import Project
from apps.projects.revisions import current_files
from apps.projects.signals import project_deleting, revision_indexed


@receiver(revision_indexed)
def index_clusters(project: Project, actor: User | None, bind: Mapping[str, str], **_: object) -> None:
    files = current_files(project)
    for cluster in bind_clusters(actor, project, files, bind):
        index_instances(cluster, actor)
        index_nodes(cluster, files_of(cluster).clusters[cluster.declared_name])


@receiver(project_deleting)
def delete_clusters(project: Project, **_: object) -> None:
    clusters = project.clusters.all()
    if connected := list(clusters.filter(connection__isnull=False).values_list("name", flat=True)):
        raise ConflictError(
            f"The project {project} still manages {', '.join(connected)}. Remove the credentials of each first.",
            code="project_in_use",
        )
    for cluster in clusters:
        cluster.require_no_apply()
    clusters.delete()
