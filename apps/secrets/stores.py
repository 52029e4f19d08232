"""The only way to a secret store: through a connector, and for a cluster, within what its project was granted."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from django.utils import timezone

from apps.clusters.access import open_client
from apps.clusters.models import Cluster
from apps.secrets.contexts import Files, StoredValues
from apps.secrets.models import Connector, ConnectorGrant, Manager
from pilotage.kube.client import KubeClient
from pilotage.kube.discovery import Resource
from pilotage.objects import Manifest
from pilotage.secrets import connector as engine
from pilotage.secrets.references import Address, Reference, SecretError, StoreError, UnavailableError
from pilotage.secrets.remote import LONGEST_REST_SECONDS

T = TypeVar("T")


class Route(NamedTuple):
    """The connector that reads a reference, and the reference with its address completed."""

    connector: Connector
    reference: Reference


class Grants:
    """What a project was granted, loaded once for all of its clusters."""

    def __init__(self, project_id: int) -> None:
        self._project_id = project_id
        self._engines: dict[str, engine.Connector[Any]] = {}

    @cached_property
    def rows(self) -> list[ConnectorGrant]:
        return list(ConnectorGrant.objects.filter(project=self._project_id).select_related("connector"))

    def connected(self, connector: Connector) -> engine.Connector[Any]:
        if connector.name not in self._engines:
            self._engines[connector.name] = engine.connect(connector.type, connector.config)
        return self._engines[connector.name]


class Stores:
    """The connectors that a cluster may use. Nothing here calls one."""

    def __init__(self, cluster: Cluster, grants: Grants | None = None) -> None:
        self._cluster, self._of_project = cluster, grants or Grants(cluster.project_id)

    def granted(self) -> dict[str, engine.Connector[Any]]:
        """Leave out one that cannot be made, so that it fails only the secrets that are read through it."""
        engines = {}
        for grant in self._grants:
            with suppress(SecretError):
                engines[grant.connector.name] = self._of_project.connected(grant.connector)
        return engines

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
            where = f"the connector {name}" if name else f"any {wanted}"
            raise SecretError(
                f"The project {project} is not granted {reference.address} in {where}. Ask an admin to grant it."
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
        return self._of_project.connected(connector).address_for("", reference.address)

    @cached_property
    def _grants(self) -> list[ConnectorGrant]:
        return [each for each in self._of_project.rows if each.environment_id in (None, self._cluster.environment_id)]

    @cached_property
    def _defaults(self) -> list[int | None]:
        managers = sorted(Manager.objects.over(self._cluster), key=lambda manager: -manager.rank)
        return [manager.default_connector_id for manager in managers]


def ask(
    row: Connector,
    question: Callable[[engine.Connector[Any]], T],
    cluster: Cluster | None = None,
    client: KubeClient | None = None,
    files: Files | None = None,
) -> T | StoreError:
    """Call a store, unless it has asked for a pause. If it asks for one now, that holds for every caller."""
    stored, now = Connector.objects.filter(pk=row.pk), timezone.now()
    if until := stored.filter(rests_until__gt=now).values_list("rests_until", flat=True).first():
        left = math.ceil((until - now).total_seconds())
        return UnavailableError(
            f"The store of the connector {row} is throttling requests. Try again in {left} seconds."
        )
    with open_connector(row, cluster, client, files) as connector:
        answer = connector.answer(question)
    said = answer.values() if isinstance(answer, Mapping) else [answer]
    if rest := max((each.retry_after for each in said if isinstance(each, StoreError)), default=0):
        stored.update(rests_until=timezone.now() + timedelta(seconds=min(rest, LONGEST_REST_SECONDS)))
    return answer


@contextmanager
def open_connector(
    row: Connector, cluster: Cluster | None = None, client: KubeClient | None = None, files: Files | None = None
) -> Iterator[engine.Connector[Any]]:
    """Without `client`, the cluster is reached only on demand. Without `files`, they are its project's of today."""
    with ExitStack() as stack:

        @cache
        def reach(cluster: Cluster) -> KubeClient:
            return client or stack.enter_context(open_client(cluster))

        def get_object(kind: str, namespace: str, name: str) -> Manifest | None:
            assert cluster
            return reach(cluster).get(Resource("v1", kind, f"{kind.lower()}s", namespaced=True), namespace, name)

        if files is None and cluster and cluster.revision:
            files = Files([cluster.revision])
        context = engine.Context(
            files=files if row.per_cluster else None,
            get_object=get_object if cluster else None,
            stored=StoredValues(row),
        )
        yield stack.enter_context(engine.connect(row.type, row.config, context))
