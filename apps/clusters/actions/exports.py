"""The files that other programs need for a cluster. Their names are fixed, so no user's text reaches a header."""

from typing import NamedTuple

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.clusters.inputs import OrphanedClusterError, files_of, inputs_of
from apps.clusters.models import Cluster
from pilotage.project import k0s
from pilotage.sign_in.gathering import PROVIDERS, download


class Export(NamedTuple):
    file_name: str
    text: str


def export_k0sctl(user: User, cluster: Cluster) -> Export:
    """It has the SSH users and key paths, which a viewer sees nowhere else."""
    require(user, Right.OPERATE, cluster)
    if cluster.orphaned:
        raise OrphanedClusterError(cluster)
    return Export(k0s.FILE_NAME, k0s.k0sctl_file(files_of(cluster).clusters[cluster.declared_name]))


def export_sign_in(user: User, cluster: Cluster, provider: str) -> Export:
    require(user, Right.VIEW, cluster)
    return Export(PROVIDERS[provider].file_name, download(inputs_of(cluster).cluster, provider))
