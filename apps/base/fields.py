"""A model field that is encrypted at rest."""

import json
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from apps.base.installation import decrypt, keyring


class EncryptedJSONField(models.Field[Any, Any]):
    """Any JSON value. It can be tested with `isnull`, and not searched."""

    def get_internal_type(self) -> str:
        return "BinaryField"

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> bytes | None:
        return None if value is None else keyring().encrypt(json.dumps(value).encode())

    def from_db_value(self, value: bytes | None, expression: object, connection: BaseDatabaseWrapper) -> Any:
        return None if value is None else json.loads(decrypt(bytes(value)))
