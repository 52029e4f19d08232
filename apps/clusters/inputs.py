"""What a cluster should run: its revision of the project, with the overrides and secrets set in Pilotage."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from apps.base.errors import ConflictError
from apps.base.installation import keyring
from apps.clusters.models import Cluster, Override
from apps.projects.contents import project_of, renderer_of
from apps.projects.models import Revision
from apps.projects.revisions import current_files
from pilotage.project import model
from pilotage.project.resolved import ResolvedCluster, ResolvedInstance
from pilotage.project.resolving import resolve_cluster

Amendment = Callable[[Cluster, ResolvedCluster], ResolvedCluster]

amendments: list[Amendment] = []
"""What the apps above add to a cluster's inputs, such as mapped secrets. Each registers its own as it is loaded."""


class OrphanedClusterError(ConflictError):
    code = "cluster_orphaned"

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(
            f"The cluster {cluster} is no longer in the project {cluster.project}. Add it to the project again."
        )


@dataclass(frozen=True)
class Inputs:
    revision: Revision
    cluster: ResolvedCluster

    def digest(self, instance: ResolvedInstance) -> str:
        """Return what an instance's `inputs_digest` should be."""
        if not instance.enabled:
            return ""
        return keyring().fingerprint(renderer_of(self.revision).inputs_digest(instance).encode())


def files_of(cluster: Cluster) -> model.Project:
    """Return the project as this cluster has it."""
    return project_of(cluster.pinned_revision) if cluster.pinned_revision else current_files(cluster.project)


def inputs_of(cluster: Cluster) -> Inputs:
    revision = cluster.revision
    if revision is None or cluster.orphaned:
        raise OrphanedClusterError(cluster)
    return _inputs_at(cluster, revision)


def previewed_inputs(cluster: Cluster, revision: Revision) -> Inputs:
    """What is not plain today stays masked. Otherwise a branch could read an override, by calling it plain."""
    secret: dict[str, set[str]] = defaultdict(set)
    for instance, variable in Override.objects.filter(instance__cluster=cluster).values_list(
        "instance__name", "variable"
    ):
        secret[instance].add(variable)
    for each in () if cluster.orphaned else inputs_of(cluster).cluster.instances:
        secret[each.name] -= each.variables.keys()
        secret[each.name] |= {name for name, value in each.variables.items() if value.is_secret}
    return _inputs_at(cluster, revision, secret)


def _inputs_at(cluster: Cluster, revision: Revision, secret: Mapping[str, Collection[str]] | None = None) -> Inputs:
    overrides: dict[str, dict[str, str]] = defaultdict(dict)
    rows = Override.objects.filter(instance__cluster=cluster).values_list("instance__name", "variable", "value")
    for instance, variable, value in rows:
        overrides[instance][variable] = value
    resolved = resolve_cluster(project_of(revision), cluster.declared_name, overrides)
    if secret is not None:  # Before the amendments, one of which copies values out of `auth`.
        instances = tuple(each.with_sensitive(secret.get(each.name, ())) for each in resolved.instances)
        resolved = resolved.model_copy(update={"instances": instances})
    for amend in amendments:
        resolved = amend(cluster, resolved)
    return Inputs(revision, resolved)
