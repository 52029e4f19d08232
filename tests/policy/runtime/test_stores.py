import pytest

from pilotage.policy import Settings
from pilotage.policy.runtime.cluster import Cluster
from pilotage.policy.runtime.stores import InSecret
from pilotage.policy.store import Store, StoreError
from tests.support.access import encoded, manifest, put


class Unfollowed(InSecret):
    """A replica to which no other's write has come yet. Following would also leave a thread in the tests' process."""

    def follow(self, tell):
        pass


@pytest.fixture
def store(house, namespace):
    def store(client=house.kube):
        made = Store()
        made.backend = Unfollowed(lambda: Cluster(client, "test", house.namespace), namespace, Settings())
        return made

    return store


def test_a_write_is_read_back_at_once_and_loses_no_others(store):
    one, other = store(), store()
    assert not other
    one["a"] = ""
    other["b"] = "é"
    assert (dict(one), dict(other), dict(store())) == ({"a": ""}, {"a": "", "b": "é"}, {"a": "", "b": "é"})


@pytest.mark.parametrize(("method", "before"), [("POST", None), ("PATCH", "0")])
def test_compare_and_set_loses_to_a_write_that_slips_in(store, proxy, proxied, method, before):
    if before:
        store()["owner"] = before
    proxy.before(lambda request: store().update(owner="other"), method=method)
    assert not store(proxied).compare_and_set("owner", before, "me")
    assert store()["owner"] == "other"


def test_compare_and_set_knows_that_it_won_though_the_answer_was_lost(store, proxy, proxied):
    store()["count"] = "1"
    proxy.drop(method="PATCH", after=True)
    assert store(proxied).compare_and_set("count", "1", "2")


def test_a_store_whose_secret_was_deleted_starts_anew(house, namespace, store):
    (one := store()).update(a="1", b="2")
    house.kube.request("DELETE", f"/api/v1/namespaces/{house.namespace}/secrets/{namespace}")
    one["c"] = "3"
    assert dict(one) == dict(store()) == {"c": "3"}


def test_a_secret_that_holds_something_else_is_neither_quoted_nor_overwritten(house, namespace, store):
    put(house.kube, manifest("v1", "Secret", house.namespace, namespace, data={"store.json": encoded("hunter2")}))
    with pytest.raises(StoreError, match=rf"^The Secret {namespace} does not hold a store. Restore it, or delete it.$"):
        store()["a"] = "1"
