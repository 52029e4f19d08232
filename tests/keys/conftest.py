import io

import pytest
from django.core.management import call_command
from django.db import connection

from apps.base import installation
from apps.base.reencrypting import encrypted_columns
from pilotage.secrets.master_key import MasterKey


class Keys:
    """The test's own master key, and what an admin does with it."""

    def __init__(self, settings, file):
        self.settings, self.file = settings, file
        settings.PILOTAGE_MASTER_KEY = MasterKey(file)

    def restart(self, given="", given_next=""):
        self.settings.PILOTAGE_MASTER_KEY = MasterKey(self.file, given, given_next)
        installation.load.cache_clear()
        installation.check_key()

    def rotate(self):
        output = io.StringIO()
        call_command("rotate_key", stdout=output)
        return output.getvalue()

    def ciphertexts(self):
        """Every encrypted value, as the database holds it, by table and column."""
        found = {}
        with connection.cursor() as cursor:
            for model, column in encrypted_columns():
                cursor.execute(f'SELECT "{column}" FROM "{model._meta.db_table}" WHERE "{column}" IS NOT NULL')
                if values := [bytes(value) for (value,) in cursor.fetchall()]:
                    found[f"{model.__name__}.{column}"] = values
        return found

    def generations(self):
        return {int.from_bytes(value[:2]) for values in self.ciphertexts().values() for value in values}


@pytest.fixture
def keys(transactional_db, settings, tmp_path):
    (tmp_path / "keys").mkdir()
    return Keys(settings, tmp_path / "keys" / "secret.key")
