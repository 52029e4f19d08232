import re

from pilotage.kube.discovery import EVENTS
from tests.support.policy_server import soon


def called(replica, count=1, **fields):
    return soon(lambda: replica.calls(**fields), lambda calls: len(calls) >= count)


def test_a_watch_is_told_each_phase_that_it_asked_for(house, replica):
    house.put("unwatched")
    for count, change in enumerate(
        [lambda name: house.put(name, "watched"), lambda name: house.patch(name, data={"a": "1"}), house.delete]
    ):
        change("seen")
        calls = called(replica, count + 1, call="watch", name="seen")
    assert [call["phase"] for call in calls] == ["ADDED", "MODIFIED", "DELETED"]
    assert [call["phase"] for call in called(replica, call="gone", name="seen")] == ["DELETED"]
    assert not replica.calls(name="unwatched")
    assert "house/watch passes by a ConfigMap: it lacks the label watched" in replica.log


def test_changes_that_come_during_a_reconcile_are_folded_into_one_call_after_it(house, replica):
    house.put("busy", "reconciled", "watched", step="0", wait_for="busy-may-go")
    called(replica, call="reconcile", name="busy")
    for step in "123":
        house.patch("busy", data={"step": step})
    house.put("bystander", "reconciled")
    called(replica, call="reconcile", name="bystander")
    assert len(replica.calls(call="reconcile", name="busy")) == 1
    assert len(called(replica, 4, call="watch", name="busy")) == 4
    (replica.folder / "busy-may-go").touch()
    calls = called(replica, 2, call="reconcile", name="busy")
    assert [(call["phase"], call["step"]) for call in calls] == [("ADDED", "0"), ("MODIFIED", "3")]


def test_a_wider_ordering_takes_one_object_at_a_time(house, replica):
    house.put("first", "in-line", wait_for="line-may-go", line="")
    for name in ("second", "third"):
        house.put(name, "in-line", line="")
    house.put("last", "watched")
    called(replica, name="last")
    assert [call["name"] for call in called(replica, line="")] == ["first"]
    (replica.folder / "line-may-go").touch()
    assert [call["name"] for call in called(replica, 3, line="")] == ["first", "second", "third"]


def test_only_a_reconcile_that_may_yet_work_is_tried_again(house, replica):
    house.put("hopeless", "reconciled", give_up="")
    house.put("shaky", "reconciled", "watched", failures="1", password="hunter2")
    assert [call["attempt"] for call in called(replica, 2, call="reconcile", name="shaky")] == [1, 2]
    assert (len(replica.calls(name="hopeless")), len(replica.calls(call="watch", name="shaky"))) == (1, 1)
    assert [replica.metric("calls_total", policy="reconcile", result=each) for each in ("failed", "given_up")] == [1, 1]
    assert re.search(r"house/reconcile failed with ValueError, on '\S+/shaky'", replica.log)
    assert "hunter2" not in replica.log


def test_a_callback_has_a_client(house, replica):
    house.put("obsolete", "obsolete")
    owner = house.put("owner", "owner")
    soon(lambda: house.get("owner").get("data") == {"owns": "ConfigMap"})
    assert house.get("owned")["metadata"]["ownerReferences"][0]["uid"] == owner["metadata"]["uid"]
    assert house.get("obsolete") is None
    [event] = house.kube.list(EVENTS, house.namespace, fields="involvedObject.name=owner")
    assert (event["reason"], event["message"]) == ("Owned", "Made what it owns")


def test_a_finalizer_holds_an_object_until_its_callback_is_done(house, replica):
    house.put("held", "finalized", failures="1000")
    assert soon(lambda: house.finalizers("held")) == [house.finalizer]
    house.delete("held")
    soon(lambda: replica.metric("calls_total", policy="finalize", result="failed"))
    house.patch("held", data={"failures": None, "not_yet": ""})
    soon(lambda: replica.metric("calls_total", policy="finalize", result="unfinished"))
    house.patch("held", data={"not_yet": None})
    soon(lambda: house.get("held") is None)


def test_an_object_that_stops_matching_is_let_go_and_keeps_other_finalizers(house, replica):
    house.put("freed", "finalized")
    soon(lambda: house.finalizers("freed"))
    house.patch("freed", metadata={"labels": None, "finalizers": [house.finalizer, "example.com/other"]})
    soon(lambda: house.finalizers("freed") == ["example.com/other"])
    assert not replica.calls(call="finalize", name="freed")


def test_a_finalizer_that_another_removed_meanwhile_is_not_put_back(house, replica):
    """https://github.com/nolar/kopf/issues/798"""
    house.put("raced", "finalized", wait_for="race-may-go")
    soon(lambda: house.finalizers("raced"))
    house.patch("raced", metadata={"finalizers": ["example.com/other", house.finalizer]})
    house.delete("raced")
    called(replica, call="finalize", name="raced")
    house.patch("raced", metadata={"finalizers": [house.finalizer]})
    (replica.folder / "race-may-go").touch()
    soon(lambda: house.get("raced") is None)
    assert len(replica.calls(call="finalize", name="raced")) == 1


def test_a_run_of_a_schedule_that_raises_is_no_completion(replica):
    soon(lambda: replica.metric("calls_total", policy="flaky", action="schedule", result="done"))
    assert len(replica.calls(call="flaky")) == 2
