from pilotage.secrets.connector import Context
from tests.support.stores.reading import AWKWARD_BYTES, BINARY, VALUE, Reader

STORED = AWKWARD_BYTES | {"binary": BINARY, "password": VALUE.encode()}
store = Reader("builtin", {}, Context(stored=STORED))


def test_values_arrive_unchanged():
    assert store.read_all(STORED) == list(STORED.values())


def test_only_an_unknown_name_is_missing():
    assert "no value `gone`" in store.missing("gone")
    assert "has no keys" in store.failure("password#key")
    assert "keeps no versions" in store.failure("password@1")


def test_listing_gives_names():
    assert store.names() == sorted(STORED)
    assert store.names("password") == []
    assert store.check() == f"Values in the built-in store: {len(STORED)}."
