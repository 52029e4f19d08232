"""Asking a store something on a person's behalf. No transaction is open meanwhile, and no value comes back."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import transaction

from apps.accounts.access import Right, reach, require
from apps.accounts.models import User
from apps.activity.actions import record
from apps.base.errors import ActionError
from apps.clusters.models import Cluster
from apps.secrets.models import Connector, Use
from apps.secrets.refreshing import refresh_soon
from apps.secrets.stores import ask
from pilotage.secrets import connector as engine
from pilotage.secrets.references import Address, StoreError, parse

T = TypeVar("T")


def check_connector(user: User, connector: Connector, cluster: Cluster | None = None) -> str:
    """Sign in to the store, and say what was reached."""
    require(user, Right.ADMINISTER)
    return _ask(connector, cluster, lambda store: store.check())


def list_names(user: User, connector: Connector, path: str = "", cluster: Cluster | None = None) -> list[Address]:
    require(user, Right.ADMINISTER)
    return names_under(connector, path, cluster)


def refresh_secrets(user: User, cluster: Cluster | None = None, connector: Connector | None = None) -> int:
    """Have a worker read again the secrets that the user may operate, and return how many they are."""
    held = reach(user, Right.OPERATE)
    if cluster or not (held.projects or held.environments):
        require(user, Right.OPERATE, cluster)
    scope = {"instance__cluster": cluster, "connector": connector}
    uses = Use.objects.visible_to(user, Right.OPERATE).filter(**{name: row for name, row in scope.items() if row})
    with transaction.atomic():
        if count := uses.count():
            refresh_soon(uses)
            which = (f" from {connector}" if connector else "") + (f" on {cluster}" if cluster else "")
            project_id, cluster_id = (cluster.project_id, cluster.pk) if cluster else (None, None)
            message = f"asked for the secrets{which} to be read again"
            record(user, "secrets.refreshed", message, project_id=project_id, cluster_id=cluster_id)
    return count


def names_under(connector: Connector, path: str, cluster: Cluster | None) -> list[Address]:
    """The caller has checked the user's right."""
    parse(Address, {"path": path}, "The store's path")
    return _ask(connector, cluster, lambda store: store.names(path))


def _ask(connector: Connector, cluster: Cluster | None, question: Callable[[engine.Connector[Any]], T]) -> T:
    if isinstance(answer := ask(connector, question, cluster), StoreError):
        raise ActionError(str(answer), code="store_failed")
    return answer
