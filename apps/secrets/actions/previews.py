"""The Secrets that a manager's mappings come to. No store is called."""

from typing import NamedTuple

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.base.errors import ActionError
from apps.clusters.models import Cluster
from apps.secrets.actions.scopes import grants_for, managers_below
from apps.secrets.models import Connector, Manager
from apps.secrets.wiring import wiring_of
from pilotage.secrets.connector import CONNECTORS, connect
from pilotage.secrets.injection import Injection
from pilotage.secrets.wiring import wire


class PreviewedSecret(NamedTuple):
    namespace: str
    name: str
    type: str
    keys: list[str]
    open_ended: bool
    """Whether it gets further keys, which only its values can tell."""
    sources: dict[str, str]
    """Where each of its secrets is read, by the secret's name."""
    injections: list[Injection]


def preview(user: User, manager: Manager, cluster: Cluster | None = None) -> list[PreviewedSecret]:
    """The manager on top of those below it or, with a cluster, all the managers over that cluster."""
    require(user, Right.VIEW, manager)
    if cluster and not manager.clusters().filter(pk=cluster.pk).exists():
        raise ActionError(f"The manager {manager} does not apply to {cluster}. Choose a cluster in its scope.")
    if cluster := cluster or manager.cluster:
        wiring = wiring_of(cluster)
    else:
        layers = [*managers_below(manager, [manager.project_id] if manager.project_id else []), manager]
        granted = Connector.objects.filter(grants__in=grants_for(manager), type__in=list(CONNECTORS)).distinct()
        wiring = wire([each.spec() for each in layers], {row.name: connect(row.type, row.config) for row in granted})
    return [
        PreviewedSecret(
            recipe.namespace,
            recipe.name,
            recipe.type,
            recipe.known_keys,
            recipe.open_ended,
            {name: str(reference) for name, reference in recipe.references.items()},
            [
                each
                for each in wiring.injections
                if (each.namespace, each.secret_name) == (recipe.namespace, recipe.name)
            ],
        )
        for recipe in wiring.recipes
    ]
