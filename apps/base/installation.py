"""This installation's id and keys, which each process reads once, and again when it meets a newer key."""

from functools import cache

from django.conf import settings
from django.db import connection

from apps.base.errors import ActionError
from apps.base.models import Installation
from pilotage.secrets.keyring import Keyring, NewerKeyError, WrongKeyError


class RestartNeededError(ActionError):
    status = 503
    code = "restart_needed"


def exists() -> bool:
    return Installation._meta.db_table in connection.introspection.table_names() and Installation.objects.exists()


@cache
def load() -> tuple[str, Keyring]:
    """Return the id and the keys, making them on first use. A wrong or missing master key raises `WrongKeyError`."""
    master = settings.PILOTAGE_MASTER_KEY
    fresh = {"sealed_keys": lambda: Keyring.generate().seal(master.make())}
    row, _ = Installation.objects.get_or_create(pk=1, defaults=fresh)
    return str(row.identity), master.unseal(bytes(row.sealed_keys))


def check_key() -> None:
    """Raise unless the master key opens the database. For one that is not prepared yet, any key will do."""
    if exists():
        load()
    else:
        settings.PILOTAGE_MASTER_KEY.make()


def installation_id() -> str:
    return load()[0]


def keyring() -> Keyring:
    return load()[1]


def decrypt(encrypted: bytes) -> bytes:
    try:
        return keyring().decrypt(encrypted)
    except NewerKeyError as error:
        try:
            keys = _stored_keys()
        except WrongKeyError:
            raise RestartNeededError(str(error)) from None
        load.cache_clear()
        return keys.decrypt(encrypted)


def replace_keys() -> Keyring:
    """Add an encryption key, which only the next master key ever seals. Call it alone, and outside a transaction."""
    keys = _stored_keys().rotated()
    with settings.PILOTAGE_MASTER_KEY.replacing() as master:
        Installation.objects.update(sealed_keys=keys.seal(master))
    load.cache_clear()
    return keys


def _stored_keys() -> Keyring:
    return settings.PILOTAGE_MASTER_KEY.unseal(bytes(Installation.objects.get().sealed_keys))
