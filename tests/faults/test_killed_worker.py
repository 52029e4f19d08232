"""`kill -9` of a worker, just before and just after each kind of write, and everywhere else that it works."""

import pytest

from apps.plans.models import Plan
from tests.faults import stories
from tests.faults.audit import (
    Audit,
    assert_next_plan_converges,
    assert_nothing_orphaned,
    assert_nothing_stuck,
    live_objects,
    write_to,
)
from tests.support.access import eventually
from tests.support.plans import App, config, deployment


def kill_at(held, workers):
    held.wait()
    workers.current.kill()
    held.lose()


def each_point():
    for name, point in stories.POINTS.items():
        for after in (False, True):
            marks = () if (name, after) == ("create", True) else pytest.mark.faults
            yield pytest.param(point, after, marks=marks, id=f"{'after' if after else 'before'}-{name}")


@pytest.mark.parametrize(("point", "after"), list(each_point()))
def test_another_worker_finishes_the_apply(exposed, workers, proxy, point, after):
    plan = point.story(exposed)
    audit, held = Audit(plan), proxy.hold(after=after, **point.request)

    plan.start()
    kill_at(held, workers)
    assert_nothing_orphaned(exposed)
    workers.replace()

    audit.applied()
    assert point.holds(live_objects(exposed))


@pytest.mark.faults
def test_a_kill_during_the_recheck_leaves_it_to_be_made_again(exposed, workers, proxy):
    plan = stories.update(exposed)
    held = proxy.hold(method="GET", path="/subject", after=True)

    plan.start()
    kill_at(held, workers)
    exposed.edit(config("subject"), {"data": {"a": "theirs"}})
    audit = Audit(plan)
    workers.replace()

    audit.ended("stale")
    assert_next_plan_converges(exposed)


@pytest.mark.faults
def test_an_object_edited_while_no_worker_lives_is_not_overwritten(exposed, workers, proxy):
    plan = stories.update(exposed)
    held = proxy.hold(**write_to("subject"))

    plan.start()
    kill_at(held, workers)
    exposed.edit(config("subject"), {"data": {"a": "theirs"}})
    audit = Audit(plan)
    workers.replace()

    assert "it has been edited" in audit.ended("failed")["error"]
    assert exposed.live(config("subject"))["data"]["a"] == "theirs"
    assert_next_plan_converges(exposed)


@pytest.mark.faults
def test_a_wait_for_health_is_taken_up_again(exposed, workers, proxy):
    waits = App(config(), health_checks=[{"kind": "Deployment", "name": "awaited"}])
    plan = exposed.publish(first=waits, second=App(config("later"), depends_on=["first/app"])).plan()
    held = proxy.hold(method="GET", path="/deployments/awaited")

    plan.start()
    kill_at(held, workers)
    workers.replace()
    eventually(lambda: "awaited" in plan.steps["first/app"]["message"])
    assert not exposed.live(config("later"))
    exposed.kubectl_apply(deployment("awaited"))

    assert plan.settled()["status"] == "applied"
    assert len([request for request in proxy.writes if request.path.endswith("/settings")]) == 1
    exposed.assert_converged()


@pytest.mark.faults
@pytest.mark.parametrize("cluster_answers", [True, False])
def test_a_plan_that_had_written_everything_ends_as_applied(exposed, workers, proxy, cluster_answers):
    plan = stories.delete(exposed)
    audit, held = Audit(plan), proxy.hold(method="GET", path="/bystander")  # The check that ends an apply.

    plan.start()
    kill_at(held, workers)
    if not cluster_answers:
        proxy.drop(times=None)
    workers.replace()

    audit.ended("applied")
    proxy.reset()
    exposed.assert_converged()


@pytest.mark.faults
def test_what_a_dead_worker_created_is_pruned_when_the_next_revision_omits_it(exposed, workers, proxy):
    plan = stories.create(exposed)
    audit, held = Audit(plan), proxy.hold(after=True, **write_to("subject"))

    plan.start()
    kill_at(held, workers)
    plan.post("cancel")
    workers.replace()
    audit.ended("cancelled")

    assert exposed.publish(web=[config("bystander")]).plan().apply().actions["ConfigMap subject"] == "delete"
    assert live_objects(exposed).keys() == exposed.inventory.keys() == {"Namespace", "ConfigMap bystander"}


@pytest.mark.faults
def test_a_plan_whose_worker_dies_is_made_by_another(exposed, workers, proxy):
    exposed.publish(web=[config()])
    held = proxy.hold(method="PATCH")

    plan = exposed.ask()
    kill_at(held, workers)
    workers.replace()

    assert plan.settled().actions == {"Namespace": "create", "ConfigMap settings": "create"}
    assert proxy.writes == []
    plan.apply()
    exposed.assert_converged()


@pytest.mark.faults
def test_planning_that_kills_every_worker_is_given_up(exposed, workers, proxy):
    exposed.publish(web=[config()])
    proxy.before(lambda _: workers.current.kill(), method="PATCH", path="/settings", times=None)

    plan = exposed.ask()
    outlive(plan, workers)

    assert "workers stopped while making this plan" in plan.again()["error"]
    assert_nothing_stuck()


@pytest.mark.faults
def test_an_apply_that_kills_every_worker_is_given_up(exposed, workers, proxy):
    plan = stories.update(exposed)
    audit = Audit(plan)
    proxy.before(lambda _: workers.current.kill(), times=None, **write_to("subject"))
    proxy.drop(times=None, **write_to("subject"))

    outlive(plan.start(), workers)

    error = audit.ended("failed")["error"]
    assert "workers stopped while applying this plan" in error
    assert "Perhaps written" in error
    proxy.reset()
    assert_next_plan_converges(exposed)


def outlive(plan, workers):
    """Replace each worker that dies, until the plan ends."""

    def ended():
        if workers.current.is_dead:
            workers.replace()
        return plan.again()["status"] not in Plan.WORKING

    eventually(ended)
