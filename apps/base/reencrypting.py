"""Moving all that is stored to the newest encryption key, while others may be writing."""

from typing import Any

from django.apps import apps
from django.db.models import BinaryField, ExpressionWrapper, F, Model, QuerySet, Value
from django.db.models.functions import Substr

from apps.base.fields import EncryptedJSONField
from apps.base.models import Blob
from pilotage.secrets.keyring import GENERATION_BYTES, Keyring

ROWS_AT_ONCE = 100


def encrypted_columns() -> list[tuple[type[Model], str]]:
    fields = (field for model in apps.get_models() for field in model._meta.local_fields)
    return [(Blob, "content"), *((each.model, each.name) for each in fields if isinstance(each, EncryptedJSONField))]


def reencrypt(keys: Keyring) -> int:
    """Return how many values were encrypted anew."""
    return sum(_reencrypt_column(keys, model, column) for model, column in encrypted_columns())


def count_under_retired_keys(keys: Keyring) -> int:
    return sum(_under_retired_keys(keys, model, column).count() for model, column in encrypted_columns())


def _reencrypt_column(keys: Keyring, model: type[Model], column: str) -> int:
    rows = remaining = _under_retired_keys(keys, model, column)
    count = 0
    while batch := list(remaining.order_by("pk").values_list("pk", "ciphertext")[:ROWS_AT_ONCE]):
        for pk, stored in batch:
            # One row a transaction, so that this never deadlocks with an apply; and only if it is as it was read.
            anew = Value(keys.encrypt(keys.decrypt(bytes(stored))), BinaryField())
            count += rows.filter(pk=pk, ciphertext=stored).update(**{column: anew})
        remaining = rows.filter(pk__gt=batch[-1][0])
    return count


def _under_retired_keys(keys: Keyring, model: type[Model], column: str) -> QuerySet[Any]:
    rows: QuerySet[Any] = model._base_manager.annotate(
        ciphertext=ExpressionWrapper(F(column), BinaryField()),
        key_generation=Substr(column, 1, GENERATION_BYTES, output_field=BinaryField()),
    )
    return rows.filter(key_generation__lt=keys.generation)
