"""Redis only hurries work along: it may lose messages, repeat them, or be away."""

import pytest

from apps.base import broker
from tests.faults import stories
from tests.faults.audit import Audit, write_to


def test_two_workers_given_one_plan_write_each_object_once(exposed, workers, proxy):
    plan = stories.create(exposed)
    workers.start()
    proxy.reset()
    audit, held = Audit(plan), proxy.hold(**write_to("subject"))

    plan.start()
    for _ in range(20):
        broker.send("apply", plan["id"])
    held.wait()
    held.release()

    audit.applied()
    assert sorted(request.path.rpartition("/")[2] for request in proxy.writes) == ["later", "sibling", "subject"]


@pytest.mark.faults
def test_the_sweep_sends_again_what_an_emptied_redis_lost(exposed, workers, own_broker):
    plan = stories.update(exposed)
    audit = Audit(plan)
    workers.current.finish()
    plan.start()

    own_broker.client.flushall()
    workers.replace()

    audit.applied()


@pytest.mark.faults
def test_requests_are_answered_while_redis_is_down_and_done_once_it_is_back(exposed, workers, own_broker):
    plan = stories.update(exposed)
    audit = Audit(plan)
    workers.start_beat()

    with own_broker.down():
        plan.start()
        assert plan.again()["started_at"] is None
        workers.claims_lapse()

    audit.applied()


@pytest.mark.faults
def test_requests_are_answered_while_redis_is_frozen(exposed, workers, own_broker):
    plan = stories.update(exposed)
    audit, redis = Audit(plan), own_broker.process

    redis.freeze()
    try:
        plan.start()
    finally:
        redis.thaw()
    workers.time_passes()

    audit.applied()
