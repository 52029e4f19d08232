"""This installation's id and keys, read once by each process."""

from functools import cache

from django.conf import settings

from apps.base.models import Installation
from pilotage.secrets.keyring import Keyring


@cache
def load() -> tuple[str, Keyring]:
    """Return the id and the keys, making them on first use. A wrong master key raises `WrongKeyError`."""
    fresh = Keyring.generate().seal(settings.PILOTAGE_SECRET_KEY)
    row, _ = Installation.objects.get_or_create(pk=1, defaults={"sealed_keys": fresh})
    return str(row.identity), Keyring.unseal(bytes(row.sealed_keys), settings.PILOTAGE_SECRET_KEY)


def installation_id() -> str:
    return load()[0]


def keyring() -> Keyring:
    return load()[1]
