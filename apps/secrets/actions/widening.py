"""One more connector can leave a secret that names none with two to choose from. Such a grant is refused."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from apps.base.errors import ActionError
from apps.clusters.models import Cluster
from apps.secrets.actions.scopes import one_of_each
from apps.secrets.models import Connector, ConnectorGrant, Use
from apps.secrets.stores import Stores
from apps.secrets.wiring import wiring_of
from pilotage.secrets.references import Address, Reference, SecretError


@contextmanager
def harmless(connector: Connector, grants: Sequence[ConnectorGrant]) -> Iterator[None]:
    """The block makes these the connector's grants. What was broken already, or loses its access, may fail."""
    old = list(ConnectorGrant.objects.filter(connector=connector))
    wider = [grant for grant in grants if not any(_within(grant, each) for each in old)]
    clusters = [
        cluster
        for cluster in Cluster.objects.filter(project__in=[each.project_id for each in wider], orphaned=False)
        if any(_holds_for(grant, cluster) for grant in wider)
    ]
    wired = []
    for cluster in one_of_each(clusters):
        with suppress(SecretError):
            wiring_of(cluster)
            wired.append(cluster)
    yield
    for cluster in wired:
        with _refusing(connector, cluster):
            wiring_of(cluster)
    _check_variables(connector, clusters)


def _check_variables(connector: Connector, clusters: list[Cluster]) -> None:
    """A variable in a project's files may name only a type. Its use still has the connector of before."""
    stores = {cluster.pk: (cluster, Stores(cluster)) for cluster in clusters}
    uses = Use.objects.filter(instance__cluster__in=clusters, connector__type=connector.type)
    for cluster_id, name, stored in uses.values_list("instance__cluster", "name", "reference"):
        (cluster, store), reference = stores[cluster_id], Reference.model_validate(stored)
        if not reference.connector and _is_granted(store, reference, connector):
            with _refusing(connector, cluster, f"The secret `{name}` names no connector. "):
                store.route(reference)


def _is_granted(stores: Stores, reference: Reference, connector: Connector) -> bool:
    try:
        stores.route(reference.model_copy(update={"connector": connector.name}))
    except SecretError:
        return False
    return True


@contextmanager
def _refusing(connector: Connector, cluster: Cluster, subject: str = "") -> Iterator[None]:
    try:
        yield
    except SecretError as error:
        raise ActionError(
            f"With this grant of {connector}, the cluster {cluster} could not be planned. {subject}{error} "
            "Then grant it.",
            code="invalid_mapping",
        ) from None


def _holds_for(grant: ConnectorGrant, cluster: Cluster) -> bool:
    return grant.project_id == cluster.project_id and grant.environment_id in (None, cluster.environment_id)


def _within(grant: ConnectorGrant, other: ConnectorGrant) -> bool:
    if other.project_id != grant.project_id or other.environment_id not in (None, grant.environment_id):
        return False
    parts = (pattern.partition("#") for pattern in grant.paths)
    covered = (other.covers(Address.model_construct(path=path, key=key)) for path, _, key in parts)
    return all(covered) if grant.paths else not other.paths
