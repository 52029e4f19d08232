"""Proving, before a change of mappings is committed, that every cluster under it can still be planned."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from apps.base.errors import ActionError
from apps.clusters.actions.locking import reindex
from apps.clusters.models import Cluster, Instance
from apps.secrets.actions.scopes import one_of_each
from apps.secrets.models import Manager
from apps.secrets.stores import Stores
from apps.secrets.wiring import wiring_of
from pilotage.project.own_instances import RESERVED
from pilotage.project.problems import suggest
from pilotage.project.secret_instances import is_secret_instance
from pilotage.secrets.mapping import InjectionSpec
from pilotage.secrets.references import Reference, SecretError


@contextmanager
def proved(scopes: Collection[Manager], own_secrets: Collection[str] | None) -> Iterator[None]:
    """Check the clusters under `scopes` once the block has changed their managers, and then index them.

    Of `own_secrets`, each that now reads something else must be granted. With None, for a deletion, a cluster that was
    already broken may stay so: there is then always a way out.
    """
    clusters = {each.pk: each for scope in scopes for each in scope.clusters().select_related("project")}
    managed = one_of_each([each for each in clusters.values() if not each.orphaned], scopes)
    before = {}
    for cluster in managed:
        with suppress(SecretError):
            before[cluster] = _references(cluster)
    yield
    for cluster in before if own_secrets is None else managed:
        try:
            stores = Stores(cluster)
            for name, reference in _references(cluster).items():
                if name in (own_secrets or ()) and reference != before.get(cluster, {}).get(name):
                    stores.route(reference)
        except SecretError as error:
            raise ActionError(f"On the cluster {cluster}: {error}", code="invalid_mapping") from None
    reindex(list(clusters.values()))


def require_instances(manager: Manager, injections: Iterable[InjectionSpec]) -> None:
    rows = Instance.objects.filter(cluster__in=manager.clusters()).exclude(state=Instance.State.REMOVED)
    known = {name for name in rows.values_list("name", flat=True) if not is_secret_instance(name)} - RESERVED
    for injection in injections:
        if injection.instance in known:
            continue
        step = suggest(injection.instance, known, "Name one that holds the workload, or add the instance first.")
        subject = f"The injection of {injection.secret or injection.provider or 'the default provider'}"
        cause = f"names the instance {injection.instance}, which no cluster under this manager has"
        raise ActionError(
            f"{subject} {cause if injection.instance else 'names no instance'}. {step}", code="invalid_mapping"
        )


def _references(cluster: Cluster) -> dict[str, Reference]:
    return {name: each for recipe in wiring_of(cluster).recipes for name, each in recipe.references.items()}
