"""A rollout with worker processes, two schedulers, and a cluster that hangs."""

import pytest

from apps.activity.models import Event
from tests.faults.audit import write_to
from tests.support.access import eventually
from tests.support.rollouts import Trio, greeter

pytestmark = pytest.mark.faults


@pytest.fixture
def trio(exposed):
    return Trio(exposed)


def test_it_goes_on_after_its_worker_is_killed_and_redis_is_emptied(trio, workers, proxy, own_broker):
    trio.deploy().stage({"soak_seconds": 1}, {"at_once": 1})
    rollout = trio.change(greeter("hi"))
    proxy.reset()
    held = proxy.hold(after=True, **write_to("settings"))

    rollout.approve()
    held.wait()
    workers.current.kill()
    held.lose()
    own_broker.client.flushall()
    workers.replace()
    workers.start_beat()
    workers.start_beat()

    rollout.until("done")
    assert [request.path.split("/")[4] for request in proxy.writes] == [*map(trio.namespace, trio.environments)]
    assert Event.objects.filter(rollout=rollout["id"], verb="rollout.stage_passed").count() == 2


def test_a_cluster_that_hangs_keeps_no_other_waiting(trio, workers, proxy):
    rollout = trio.deploy().change(greeter("hi"))
    held = proxy.hold(path=trio.namespace("east"))
    workers.start_beat()

    rollout.approve()
    eventually(lambda: rollout.states == {"staging": "applied", "east": "applying", "west": "applied"})
    held.release()
    rollout.until("done")
