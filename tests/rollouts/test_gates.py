"""An environment's gates, on plans and on rollouts."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from apps.clusters.models import Environment
from apps.plans.models import Plan
from apps.projects.models import Project
from tests.support.people import make_user
from tests.support.rollouts import greeter

DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


def window_around_now(zone):
    now = datetime.now(ZoneInfo(zone))
    return {"days": DAYS, "start": f"{now - timedelta(hours=1):%H:%M}", "end": f"{now + timedelta(hours=1):%H:%M}"}


def freeze():
    now = datetime.now(UTC).replace(tzinfo=None)
    return [{"start": now - timedelta(days=2), "end": now + timedelta(days=2), "reason": "Sales"}]


@pytest.fixture
def east(trio):
    trio.environments = {"east": "live"}
    return trio.publish()


def test_it_takes_as_many_people_as_the_gates_say(east, api, approver):
    east.gate(approvals=2)
    plan = east.site.plan(cluster="east")

    first = plan.post("approve").json()
    assert (first["status"], first["approvals_missing"]) == ("ready", 1)
    assert plan.post("approve").json()["code"] == "other_approver_needed"
    assert plan.post("apply").status_code == 409
    second = api(approver).post(f"{plan.path}approve/").json()
    assert (second["status"], [each["user"] for each in second["approvals"]]) == ("approved", ["admin", "approver"])

    east.gate(approvals=3)
    assert plan.post("apply").json()["code"] == "gate_closed"
    east.sweep()
    assert plan.again()["status"] == "ready"
    east.gate(approvals=None)
    east.sweep()
    assert plan.post("apply").status_code == 202


def test_whoever_changed_the_inputs_is_an_author_even_of_an_automatic_plan(east, api):
    editor, other = api(make_user("editor", "admin")), api(make_user("other", "admin"))
    east.site.plan(cluster="east").apply()
    east.gate(author_counts=False)
    editor.put("clusters/east/instances/web/overrides/size/", {"value": "2"})
    east.publish(greeter("hi")).sweep()
    plan = east.plan(Plan.objects.first().pk)

    for author in (editor, east.client):
        assert "You are an author" in author.post(f"{plan.path}approve/").json()["message"]
    assert other.post(f"{plan.path}approve/").json()["status"] == "approved"
    plan.post("apply")
    plan.settled()

    east.publish(greeter("hey")).sweep()
    assert editor.post(f"plans/{Plan.objects.first().pk}/approve/").json()["status"] == "approved"


def test_gates_that_ask_for_people_beat_applying_by_itself(east):
    east.gate(approvals=1)
    east.automate("east")
    east.sweep()
    assert (Plan.objects.first().status, east.live("east")) == ("ready", None)

    east.gate(approvals=None)
    east.sweep()
    assert east.greetings == {"east": "hello"}


def test_a_freeze_stops_people_and_automation_waits_for_its_end(east):
    east.gate(freezes=freeze())
    plan = east.site.plan(cluster="east").approve()
    refused = plan.post("apply").json()
    assert (refused["code"], "east is frozen (Sales) until" in refused["message"]) == ("gate_closed", True)
    plan.post("cancel")

    east.automate("east")
    east.sweep()
    assert ("frozen" in Plan.objects.first().waiting_for, east.live("east")) == (True, None)
    east.gate(freezes=[])
    east.sweep()
    assert east.greetings == {"east": "hello"}


def test_the_worker_looks_at_the_gates_again_before_it_writes(east):
    plan = east.site.plan(cluster="east").approve()
    east.gate(freezes=freeze())
    Plan.objects.filter(pk=plan["id"]).update(status="applying", due_at=datetime(2020, 1, 1, tzinfo=UTC))
    east.sweep()

    assert (plan.again()["status"], "frozen" in plan.again()["error"], east.live("east")) == ("stale", True, None)


def test_an_emergency_takes_an_admin_of_the_environment_and_a_reason_and_is_recorded(east, api):
    east.gate(approvals=2, freezes=freeze())
    plan = east.site.plan(cluster="east")
    of_project = api(make_user("lead", "admin", project=Project.objects.get()))
    on_call = api(make_user("on-call", "admin", environment=Environment.objects.get()))

    assert of_project.post(f"{plan.path}emergency/", {"reason": "Outage"}).status_code == 403
    assert on_call.post(f"{plan.path}emergency/", {"reason": " "}).status_code == 400
    assert on_call.post(f"{plan.path}emergency/", {"reason": "Outage"}).json()["status"] == "approved"
    plan.post("apply")
    assert plan.settled()["status"] == "applied"
    (event,) = east.client.get("activity/?verb=plan.emergency").json()["results"]
    assert (event["actor"], event["after"]["reason"]) == ("on-call", "Outage")


def test_each_cluster_keeps_to_the_window_in_its_own_zone_and_no_commit_moves_the_clock(trio):
    trio.metadata = {"east": {"timezone": "Asia/Tokyo"}, "west": {"timezone": "America/Los_Angeles"}}
    trio.publish().gate(windows=[window_around_now("Asia/Tokyo")])
    rollout = trio.latest().approve().until("running", east="applied")
    assert "west is outside its deploy windows until" in rollout.clusters["west"]["message"]

    trio.metadata["west"] = {"timezone": "Asia/Tokyo"}
    trio.publish().sweep()
    window = trio.client.get("clusters/west/window/").json()
    assert (window["open"], window["timezone"], trio.live("west")) == (False, "America/Los_Angeles", None)
    assert trio.client.post("clusters/west/window/accept-timezone/").status_code == 204
    rollout.until("done")


def test_a_rollout_goes_as_far_as_its_approvals_reach(trio, api, approver):
    trio.publish().gate(approvals=2)
    rollout = trio.latest().approve().until("ready", staging="applied")
    assert rollout.clusters["east"]["message"] == "Needs 1 more approval."
    assert rollout.post("approve", review=rollout["review"]).json()["code"] == "other_approver_needed"

    rollout.approve(api(approver)).until("done")


def test_an_emergency_sends_a_rollout_past_gates_and_soaks(trio):
    trio.publish().stage({"soak_seconds": 3600}, {"own_approval": True})
    trio.gate(approvals=2, freezes=freeze())
    rollout = trio.latest()

    done = rollout.do("emergency", review=rollout["review"], reason="Outage").until("done")
    assert done["emergency_reason"] == trio.plan(done.clusters["west"]["plan"])["emergency_reason"] == "Outage"
