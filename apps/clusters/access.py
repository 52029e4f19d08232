"""The only way to a cluster's API: a client that is known to lead to the cluster that Pilotage remembers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.db import transaction

from apps.base.errors import ConflictError
from apps.clusters.models import Cluster, Connection
from pilotage.kube.client import KubeClient
from pilotage.kube.connection import Identity, identify
from pilotage.kube.credentials import Credentials


class OtherClusterError(ConflictError):
    code = "other_cluster"

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(
            f"These credentials lead to another cluster than the one known as {cluster}. Check the kubeconfig and its "
            "context. If the cluster was rebuilt, set its credentials again and accept its new identity."
        )


@contextmanager
def open_client(cluster: Cluster) -> Iterator[KubeClient]:
    with KubeClient(credentials_of(cluster)) as client:
        verify_identity(cluster, identify(client))
        yield client


def credentials_of(cluster: Cluster) -> Credentials:
    stored = Connection.objects.filter(cluster=cluster).values_list("credentials", flat=True).first()
    if stored is None:
        raise ConflictError(f"The cluster {cluster} has no credentials. Give it a kubeconfig.", code="no_credentials")
    return Credentials.model_validate(stored)


def verify_identity(cluster: Cluster, seen: Identity) -> None:
    """Raise unless `seen` is the cluster that we know. Remember it on first contact, and whenever it tells us more."""
    row = Cluster.objects.filter(pk=cluster.pk)
    if row.values_list("identity", flat=True).first() == asdict(seen):
        return
    with transaction.atomic():
        stored = row.select_for_update(no_key=True).values_list("identity", flat=True).first()
        known = Identity(**stored) if stored else seen
        if not known.matches(seen):
            raise OtherClusterError(cluster)
        row.update(identity=asdict(Identity(seen.uid or known.uid, seen.ca)))
