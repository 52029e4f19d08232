"""What a connector may read from Pilotage's own database. Nothing is loaded or decrypted until it is asked for."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from django.db import connection
from django.db.models import BinaryField, ExpressionWrapper, F

from apps.base.fields import EncryptedJSONField
from apps.projects.contents import tree_of
from apps.projects.models import Revision
from apps.secrets.models import Connector


class StoredValues(Mapping[str, bytes]):
    """They come in one query, so that values which were replaced together are read together."""

    def __init__(self, connector: Connector) -> None:
        self._connector = connector

    def __getitem__(self, name: str) -> bytes:
        return base64.b64decode(EncryptedJSONField().from_db_value(self._encrypted[name], None, connection))

    def __contains__(self, name: object) -> bool:
        return name in self._encrypted

    def __iter__(self) -> Iterator[str]:
        return iter(self._encrypted)

    def __len__(self) -> int:
        return len(self._encrypted)

    @cached_property
    def _encrypted(self) -> dict[str, bytes]:
        return dict(self._connector.values.values_list("name", ExpressionWrapper(F("value"), BinaryField())))


class Files(Mapping[str, bytes]):
    """The files of the first revision. One that it lacks is still found, in the next revision that has it."""

    def __init__(self, revisions: Sequence[Revision]) -> None:
        self._revisions = revisions

    def __getitem__(self, path: str) -> bytes:
        for tree in map(tree_of, self._revisions):
            if path in tree:
                return tree[path]
        raise KeyError(path)

    def __iter__(self) -> Iterator[str]:
        return iter(tree_of(self._revisions[0]) if self._revisions else ())

    def __len__(self) -> int:
        return sum(1 for _ in self)
