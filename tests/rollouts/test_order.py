"""No change reaches a later stage without having passed the earlier ones, unless a person says so, knowing it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.clusters.models import Cluster
from apps.plans.models import Plan
from apps.rollouts.models import Target
from tests.support.plans import App, config, job
from tests.support.rollouts import BEHIND, EVERYWHERE, end_soak, greeter, image_on, workload

pytestmark = pytest.mark.slow


def test_a_commit_is_not_split_around_a_rollout_that_a_person_asked_for(trio):
    trio.deploy().values["staging"] = {"size": "2"}
    trio.publish().client.post("rollouts/", {"project": "shop", "stages": [{"name": "a", "clusters": ["staging"]}]})
    asked = trio.latest()

    assert (trio.change(greeter("hi"))["awaiting"], asked.again()["status"]) == (EVERYWHERE, "superseded")


def test_a_commit_that_waits_on_one_cluster_waits_on_all(trio):
    trio.deploy().stage({"soak_seconds": 3600})
    trio.automate("staging")
    trio.values["staging"] = {"size": "2"}
    soaking = trio.change().until(staging="applied")

    assert trio.change(greeter("hi"))["id"] == soaking["id"]
    trio.automate("staging", apply_mode="review")
    end_soak()
    soaking.until("done")
    assert trio.latest()["awaiting"] == EVERYWHERE


def test_a_newer_commit_does_not_keep_a_change_that_has_soaked_from_going_on_by_rule(trio):
    trio.deploy().stage({"soak_seconds": 3600})
    trio.automate(*EVERYWHERE)
    rollout = trio.change(greeter("one")).until(staging="applied")
    trio.publish(greeter("two")).sweep()
    end_soak()

    rollout.until("done")
    assert trio.greetings["east"] == "one"


def test_what_a_stage_could_not_plan_needs_approving_again_in_the_next(trio):
    trio.values["staging"] = {"key": "not a key!"}
    trio.deploy(other=App(config("other", a="1")))
    web = App(config(greeting="hi", **{"${key}": "x"}), variables={"key": "fine"})
    rollout = trio.change(web, other=App(config("other", a="2"))).approve().until("ready", staging="applied")

    assert (rollout.clusters["east"]["message"], trio.greetings["east"]) == (BEHIND, "hello")
    rollout.approve().until("done")


@pytest.mark.parametrize("state", ["pending", None], ids=["never-started", "unsoaked"])
def test_what_an_aborted_rollout_left_unproved_goes_no_further_by_rule(trio, state):
    trio.environments.pop("west")
    trio.deploy(workload("app:1")).stage({"soak_seconds": 3600}, roll_back=False)
    trio.automate("staging", "east")
    rollout = trio.change(workload("app:2", state, timeout="2s" if state else "5m"))
    rollout.until(staging="failed" if state else "applied").do("abort")

    Cluster.objects.get(name="east").ask_for_plan()
    assert (trio.latest().clusters["east"]["message"], image_on(trio, "east")) == (BEHIND, "app:1")


def test_a_plan_of_a_newer_commit_is_not_taken_into_a_later_stage(trio):
    trio.deploy().stage({"soak_seconds": 3600})
    trio.automate("staging")
    rollout = trio.change(greeter("one")).until(staging="applied")
    trio.publish(greeter("two")).site.plan(cluster="east")

    assert rollout.until(east="stuck")["awaiting"] == ["west"]
    rollout.approve()
    end_soak()
    rollout.until("superseded")
    assert (trio.greetings["east"], trio.greetings["west"]) == ("hello", "one")


def test_an_emergency_is_not_for_later_commits(trio):
    rollout = trio.deploy().change(App(config(**{"not a key!": "x"})))
    rollout.do("emergency", review=rollout["review"], reason="Outage")

    assert trio.change(greeter("later"))["emergency_reason"] == ""


def test_a_skipped_cluster_stays_skipped(trio, proxy):
    trio.environments["dead"], trio.kubeconfigs["dead"] = "test", proxy.kubeconfig
    trio.deploy().stage(second={"own_approval": True})
    proxy.drop(times=None)
    rollout = trio.change(greeter("hi")).do("skip", cluster="dead").approve().until("ready", staging="applied")

    Cluster.objects.get(name="dead").ask_for_plan()
    assert (trio.latest()["id"], rollout.again()["status"]) == (rollout["id"], "ready")


def test_a_rollback_by_rule_runs_a_finished_job_again_and_leaves_what_is_new(trio):
    trio.environments.pop("west")
    trio.deploy(workload("app:1"), jobs=App(job(image="app:1"))).stage()
    trio.automate("staging")
    rollout = trio.change(workload("app:2", "crash"), jobs=App(job(image="app:2")), extra=App(config("extra")))
    rollout.until("halted", staging="rolled_back")

    assert rollout.clusters["staging"]["message"].startswith("What was new here stays: extra.")
    assert image_on(trio, "staging") == "app:1"


def test_stages_that_are_set_while_a_plan_waits_for_a_window_hold_for_it(trio):
    frozen = {"start": "2020-01-01T00:00", "end": f"{timezone.now() + timedelta(days=9):%Y-%m-%dT00:00}", "reason": "x"}
    trio.deploy().gate(freezes=[frozen])
    trio.automate("east")
    trio.publish(greeter("hi")).sweep()
    assert Plan.objects.filter(unattended=True, status="ready").count() == 1

    trio.stage()
    trio.gate(freezes=[])
    assert (trio.latest()["awaiting"], trio.greetings["east"]) == (EVERYWHERE, "hello")


def retry_now(trio):
    Target.objects.exclude(retry_at=None).update(retry_at=timezone.now())
    trio.sweep()


def test_a_plan_of_another_instance_passes_no_stage(trio):
    other = App(config("other"))
    rollout = trio.deploy(other=other).change(greeter("hi"), other=other)
    trio.plan(rollout.clusters["staging"]["plan"]).post("cancel")
    rollout.approve()
    trio.site.plan(cluster="staging", instances=["other"])
    trio.sweep()

    assert (rollout.states["staging"], trio.greetings["east"]) == ("stuck", "hello")


def test_resuming_never_takes_back_a_fix_that_was_applied_by_hand(trio, proxy):
    trio.environments.pop("west")
    trio.kubeconfigs["east"] = proxy.kubeconfig
    rollout = trio.deploy().change(greeter("one"))
    proxy.drop(times=None)
    rollout.approve().until(east="stuck").do("pause")
    proxy.reset()
    trio.publish(greeter("fixed")).site.plan(cluster="east").apply()

    rollout.do("resume").until("superseded")
    assert (Plan.objects.exclude(repeats=None).exists(), trio.greetings["east"]) == (False, "fixed")


@pytest.mark.parametrize("by_rule", [False, True])
def test_a_cluster_that_was_away_at_its_turn_gets_what_was_approved_and_nothing_newer(trio, proxy, by_rule):
    trio.kubeconfigs["east"] = proxy.kubeconfig
    trio.deploy().stage({"soak_seconds": 3600})
    trio.automate(*EVERYWHERE if by_rule else ())
    rollout = trio.change(greeter("one"))
    (rollout if by_rule else rollout.approve()).until(staging="applied")
    proxy.drop(times=None)
    end_soak()

    rollout.until("stuck", east="stuck", west="applied")
    retry_now(trio)
    rollout.until("stuck")
    trio.publish(greeter("two")).sweep()
    proxy.reset()
    retry_now(trio)
    rollout.until("done")
    assert trio.greetings["east"] == "one"
