import pytest

from pilotage.policy import Capability
from pilotage.policy.store import MAX_BYTES, Store, StoreError
from tests.support.policy_reviews import answer, request_for, thing


def test_it_is_a_mapping_in_which_empty_text_is_a_value():
    store = Store()
    store.update(a="", b="2")
    del store["b"]
    assert (dict(store), store.get("b")) == ({"a": ""}, None)
    with pytest.raises(KeyError):
        del store["b"]
    store.clear()
    assert not store


def test_compare_and_set_writes_only_over_what_is_expected():
    store = Store()
    steps = [(None, "1"), (None, "2"), ("2", "3"), ("1", "4"), ("4", None)]
    assert [store.compare_and_set("a", *step) for step in steps] == [True, False, False, True, True]
    assert not store


def test_a_subscriber_hears_of_each_change_until_it_leaves_whatever_another_does():
    store, seen = Store(), []
    store.subscribe(lambda values: values["absent"])
    store.subscribe(seen.append)
    store["a"] = "1"
    store["a"] = "1"
    store.unsubscribe(seen.append)
    store["a"] = "2"
    assert seen == [{}, {"a": "1"}]


@pytest.mark.parametrize("value", [b"hunter2", "hunter2" * MAX_BYTES], ids=["bytes", "too large"])
def test_what_cannot_be_stored_is_refused_without_being_quoted(value):
    store = Store()
    store["kept"] = "hunter2"
    with pytest.raises(StoreError) as raised:
        store["a"] = value
    assert list(store) == ["kept"]
    assert "hunter2" not in f"{raised.value}{store!r}"


@pytest.mark.parametrize(("dry_run", "stored"), [(True, {}), (False, {"web": "seen"})])
def test_a_dry_run_writes_nothing(dry_run, stored):
    rules = Capability("rules")
    rules.when("Pod").created().validate(lambda request: rules.store.update({request.name: "seen"}))
    assert answer("validate", request_for(thing(), dryRun=dry_run), rules)["allowed"]
    assert dict(rules.store) == stored
