"""Content in the database, so that workers share no disk: compressed, encrypted, and stored once."""

import zlib
from collections.abc import Iterable

from apps.base.batches import batches
from apps.base.installation import decrypt, keyring
from apps.base.models import Blob


def put_many(contents: Iterable[bytes]) -> list[str]:
    """Store contents, and return their names in the same order."""
    keys = keyring()
    names: list[str] = []
    for batch in batches(contents):
        named = [(keys.name(content), content) for content in batch]
        names.extend(name for name, _ in named)
        new = dict(named)
        for stored in Blob.objects.filter(name__in=list(new)).values_list("name", flat=True):
            del new[stored]
        # Sorted, so that two writers of overlapping sets take their row locks in one order.
        rows = [Blob(name=name, content=keys.encrypt(zlib.compress(new[name], 1))) for name in sorted(new)]
        Blob.objects.bulk_create(rows, ignore_conflicts=True)
    return names


def get_many(names: Iterable[str]) -> dict[str, bytes]:
    return {
        name: zlib.decompress(decrypt(bytes(content)))
        for batch in batches(set(names))
        for name, content in Blob.objects.filter(name__in=batch).values_list("name", "content")
    }


def put(content: bytes) -> str:
    return put_many([content])[0]


def get(name: str) -> bytes:
    return get_many([name])[name]
