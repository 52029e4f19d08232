"""Mapping many secrets at once. What the manager maps already is left alone."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from apps.accounts.access import Right, may, require
from apps.accounts.models import User
from apps.base.errors import ActionError, NotAllowedError
from apps.secrets.actions.managers import edit_manager
from apps.secrets.actions.reading import names_under
from apps.secrets.actions.scopes import grants_for, secrets_below
from apps.secrets.models import Connector, Manager
from pilotage.secrets.connector import CONNECTORS
from pilotage.secrets.mapping import ManagerSpec, SecretSpec
from pilotage.secrets.references import Address, parse

MAX_AT_ONCE = 2000


class Added(NamedTuple):
    added: list[str]
    overriding: list[str]
    """Those of `added` that replace a lower manager's secret, whose provider they keep."""


def map_many(
    user: User, manager: Manager, connector: Connector, addresses: Sequence[Address], provider: str = ""
) -> Added:
    """Each secret is named after its key, or else the end of its path."""
    named: dict[str, Address] = {}
    for address in addresses:
        name = re.sub(r"^[.-]|[^A-Za-z0-9._-]", "_", address.key or address.path.rstrip("/").rpartition("/")[2])
        if named.setdefault(name, address) != address:
            raise ActionError(f"{named[name]} and {address} would both be named {name}. Map one of them by itself.")
    return add_secrets(user, manager, connector, named, provider)


def map_path(user: User, manager: Manager, connector: Connector, path: str, provider: str = "") -> Added:
    """Map what lies directly under a path of the store."""
    require(user, Right.ADMINISTER, manager)
    require_granted(user, manager, connector, {"": parse(Address, {"path": path}, "The store's path")})
    per_cluster = CONNECTORS.named(connector.type).per_cluster
    cluster = manager.clusters().filter(orphaned=False).first() if per_cluster else None
    found = [each for each in names_under(connector, path, cluster) if each.key or not each.path.endswith("/")]
    if not found:
        raise ActionError(f"{connector} has no secret directly under `{path}`. Give the path that holds them.")
    return map_many(user, manager, connector, found, provider)


def add_secrets(
    user: User, manager: Manager, connector: Connector, named: Mapping[str, Address], provider: str
) -> Added:
    if len(named) > MAX_AT_ONCE:
        raise ActionError(f"These are more than {MAX_AT_ONCE} secrets. Map fewer at once.")
    added: list[SecretSpec] = []
    lower = secrets_below(manager)

    def extended(spec: ManagerSpec) -> ManagerSpec:
        names = {each.name for each in spec.secrets}
        read = {
            each.address
            for each in spec.secrets
            if (each.connector or lower.get(each.name) or spec.default_connector) == connector.name
        }
        read.discard(Address())  # Each secret with no address is read by its own name.
        for name, address in named.items():
            if name not in names and address not in read:
                fields = {"name": name, "connector": connector.name, "provider": "" if name in lower else provider}
                added.append(parse(SecretSpec, fields | address.model_dump(exclude_defaults=True), "A new secret"))
        return spec.model_copy(update={"secrets": (*spec.secrets, *added)})

    edit_manager(user, manager, extended)
    return Added([each.name for each in added], [each.name for each in added if each.name in lower])


def require_granted(user: User, manager: Manager, connector: Connector, named: Mapping[str, Address]) -> None:
    """Listing a path, or writing to it, is not left to the check of each cluster: there may be no cluster yet."""
    grants = list(grants_for(manager).filter(connector=connector))
    for name, address in () if may(user, Right.ADMINISTER) else named.items():
        if not any(grant.covers(address) for grant in grants):
            raise NotAllowedError(
                (f"The secret {name}: " if name else "")
                + f"`{address}` in {connector} is not granted to the project of {manager}. Ask an admin to grant it."
            )
