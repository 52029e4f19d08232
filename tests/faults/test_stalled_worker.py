"""A worker, or just its request, that is stuck until others have moved on, and then carries on."""

import pytest

from apps.plans.models import Plan
from apps.plans.sweeping import sweep
from tests.faults import stories
from tests.faults.audit import Audit, assert_next_plan_converges, assert_nothing_orphaned, live_objects, write_to
from tests.support.access import eventually
from tests.support.plans import config

pytestmark = pytest.mark.faults


def stall(plan, held, workers):
    plan.start()
    held.wait()
    return workers.stall()


def wake(stalled, held):
    """Return the cluster's answer to the late request, once its worker has done all that it will."""
    status = held.release()
    stalled.thaw()
    stalled.finish()
    return status


@pytest.mark.parametrize("name", ["create", "update", "delete", "replace-delete"])
def test_it_changes_nothing_after_its_successor_has_finished(exposed, workers, proxy, name):
    point = stories.POINTS[name]
    plan = point.story(exposed)
    audit, held = Audit(plan), proxy.hold(**point.request)
    stalled = stall(plan, held, workers)
    workers.replace()
    done = audit.ended("applied")

    assert wake(stalled, held) in (404, 409)

    assert audit.applied() == done


def test_its_create_is_found_and_pruned_when_it_lands_after_a_later_delete(exposed, workers, proxy):
    plan, held = stories.create(exposed), proxy.hold(**write_to("subject"))
    stalled = stall(plan, held, workers)
    workers.replace()
    assert plan.settled()["status"] == "applied"
    exposed.deploy(web=[config("bystander")])

    assert wake(stalled, held) == 201

    exposed.check()
    assert_nothing_orphaned(exposed)
    assert exposed.cluster["pending"] is True
    assert exposed.plan().apply().actions["ConfigMap subject"] == "delete"


@pytest.mark.parametrize("name", ["update", "delete", "keep", "adopt-managers"])
def test_a_cancelled_write_is_neither_made_by_the_successor_nor_lands_late(exposed, workers, proxy, name):
    point = stories.POINTS[name]
    plan = point.story(exposed)
    audit, held, before = Audit(plan), proxy.hold(**point.request), exposed.live(config("subject"))
    stalled = stall(plan, held, workers)
    plan.post("cancel")
    workers.replace()
    assert audit.ended("cancelled").change("ConfigMap subject")["state"] == "pending"

    assert wake(stalled, held) == 409

    after = exposed.live(config("subject"))
    assert after["data"] == before["data"]
    assert after["metadata"].get("annotations") == before["metadata"].get("annotations")
    assert_next_plan_converges(exposed)


def test_a_lease_lapses_by_the_clock_and_its_holder_then_writes_no_more(exposed, workers, proxy):
    plan = stories.update(exposed)
    workers.current.finish()
    workers.start(lease_seconds=3)
    audit, held = Audit(plan), proxy.hold(after=True, **write_to("subject"))
    stalled = stall(plan, held, workers)
    workers.start()
    eventually(lambda: sweep() or plan.again()["status"] not in Plan.WORKING)
    proxy.reset()

    wake(stalled, held)

    assert proxy.writes == []
    audit.applied()
    assert "Deployment later" in live_objects(exposed)
