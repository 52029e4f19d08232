"""The only way to a secret store: through a connector, and for a cluster, within what its project was granted."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from typing import Any, NamedTuple

from apps.clusters.access import open_client
from apps.clusters.models import Cluster
from apps.projects.contents import tree_of
from apps.secrets.models import Connector, ConnectorGrant, Manager
from pilotage.kube.client import KubeClient
from pilotage.kube.discovery import Resource
from pilotage.objects import Manifest
from pilotage.secrets import connector as engine
from pilotage.secrets.references import Address, Reference, SecretError


class Route(NamedTuple):
    """The connector that reads a reference, and the reference with its address completed."""

    connector: Connector
    reference: Reference


class Stores:
    """The connectors that a cluster may use. Nothing here calls one."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._engines: dict[str, engine.Connector[Any]] = {}

    def granted(self) -> dict[str, engine.Connector[Any]]:
        """Leave out one that cannot be made, so that it fails only the secrets that are read through it."""
        for grant in self._grants:
            try:
                self._engine(grant.connector)
            except SecretError:
                continue
        return dict(self._engines)

    def route(self, reference: Reference) -> Route:
        project, name = self._cluster.project, reference.connector
        suited = [
            grant
            for grant in self._grants
            if name in ("", grant.connector.name) and reference.type in ("", grant.connector.type)
        ]
        wanted = " ".join(filter(None, (reference.type, "connector", name)))
        if not suited:
            raise SecretError(
                f"No {wanted} is granted to the project {project} on {self._cluster}. Ask an admin to grant one."
            )
        covering = [grant for grant in suited if grant.covers(self._address(grant.connector, reference))]
        if not covering:
            raise SecretError(
                f"The project {project} is not granted {reference.address} in any {wanted}. Ask an admin to grant it."
            )
        connector = self._chosen(covering, reference)
        return Route(connector, reference.model_copy(update={"address": self._address(connector, reference)}))

    def _chosen(self, grants: list[ConnectorGrant], reference: Reference) -> Connector:
        """A grant for the cluster's own environment beats one for the whole project, and then a default settles it."""
        closest = {grant.connector for grant in [each for each in grants if each.environment_id] or grants}
        if len(closest) == 1:
            return closest.pop()
        for default in self._defaults:
            if chosen := next((each for each in closest if each.pk == default), None):
                return chosen
        raise SecretError(
            f"The connectors {' and '.join(sorted(each.name for each in closest))} could each read "
            f"{reference.address}. Name one with `connector`, or make it the default of a manager."
        )

    def _address(self, connector: Connector, reference: Reference) -> Address:
        return self._engine(connector).address_for("", reference.address)

    def _engine(self, connector: Connector) -> engine.Connector[Any]:
        if connector.name not in self._engines:
            self._engines[connector.name] = engine.connect(connector.type, connector.config)
        return self._engines[connector.name]

    @cached_property
    def _grants(self) -> list[ConnectorGrant]:
        grants = ConnectorGrant.objects.filter(project=self._cluster.project_id).select_related("connector")
        return [grant for grant in grants if grant.environment_id in (None, self._cluster.environment_id)]

    @cached_property
    def _defaults(self) -> list[int | None]:
        managers = sorted(Manager.objects.over(self._cluster), key=lambda manager: -manager.rank)
        return [manager.default_connector_id for manager in managers]


@contextmanager
def open_connector(
    row: Connector, cluster: Cluster | None = None, client: KubeClient | None = None
) -> Iterator[engine.Connector[Any]]:
    """Without `client`, the cluster is reached only if the connector asks for one of its objects."""
    with ExitStack() as stack:

        @cache
        def reach(cluster: Cluster) -> KubeClient:
            return client or stack.enter_context(open_client(cluster))

        def get_object(kind: str, namespace: str, name: str) -> Manifest | None:
            assert cluster
            return reach(cluster).get(Resource("v1", kind, f"{kind.lower()}s", namespaced=True), namespace, name)

        revision = cluster.project.revision if cluster and row.per_cluster else None
        context = engine.Context(
            files=tree_of(revision) if revision else None,
            get_object=get_object if cluster else None,
            stored=_stored(row),
        )
        yield stack.enter_context(engine.connect(row.type, row.config, context))


def _stored(row: Connector) -> Mapping[str, bytes]:
    return {name: base64.b64decode(value) for name, value in row.values.values_list("name", "value")}
