from concurrent.futures import ThreadPoolExecutor

import pytest

from pilotage.policy.runtime.election import LEASES
from tests.support.access import manifest, put
from tests.support.policy_reviews import request_for
from tests.support.policy_server import PATIENCE, soon

pytestmark = pytest.mark.slow

BRISK = {"PILOTAGE_POLICY_LEASE_SECONDS": "10"}


def is_active(replica):
    return replica.metric("watcher_active") == 1


def test_two_replicas_share_a_store_and_one_watches_until_it_hands_over(own_house):
    replicas = [own_house.start(wait=False, **BRISK) for _ in range(2)]
    for replica in replicas:
        replica.wait_ready()
    requests = [request_for(own_house.config_map("any", "counted")) for _ in range(20)]
    with ThreadPoolExecutor(4) as pool:
        responses = pool.map(lambda replica, request: replica.review("validate", request), replicas * 10, requests)
        assert all(response["allowed"] for response in responses)
    soon(lambda: all(replica.calls(call="stored")[-1].get("count") == "20" for replica in replicas))

    [leader] = soon(lambda: [*filter(is_active, replicas)])
    [follower] = [each for each in replicas if each is not leader]
    own_house.put("busy", "reconciled", wait_for="go")
    soon(lambda: leader.calls(name="busy"))
    leader.child.process.terminate()
    soon(lambda: not leader.is_healthy())
    assert (leader.child.process.poll(), follower.calls(name="busy")) == (None, [])
    holder = own_house.kube.get(LEASES, own_house.namespace, own_house.lease)["spec"]["holderIdentity"]
    (leader.folder / "go").touch()
    assert leader.child.process.wait(PATIENCE) == 0
    assert own_house.kube.get(LEASES, own_house.namespace, own_house.lease)["spec"].get("holderIdentity") != holder
    assert soon(lambda: follower.calls(name="busy"))[0]["phase"] == "ADDED"


def test_a_restart_takes_up_schedules_and_finalizers_where_they_were(own_house):
    first = own_house.start()
    own_house.put("held", "finalized")
    soon(lambda: own_house.finalizers("held") and first.calls(call="thrice") and first.calls(call="daily"))
    assert first.stop() == 0
    own_house.delete("held")

    second = own_house.start()
    soon(lambda: own_house.get("held") is None and len(first.calls(call="thrice") + second.calls(call="thrice")) == 3)
    assert second.stop() == 0
    assert (len(second.calls(call="finalize")), second.calls(call="daily")) == (1, [])

    own_house.put("present", "reconciled", failures="1")
    third = own_house.start()
    soon(lambda: third.calls(name="present", attempt=2))
    assert third.calls(call="thrice") + third.calls(call="daily") == []


def test_a_dead_replicas_lease_is_taken_and_a_replica_that_loses_its_own_stops(own_house):
    def give_lease(holder, seconds):
        spec = {"holderIdentity": holder, "leaseDurationSeconds": seconds}
        put(own_house.kube, manifest(LEASES.api_version, "Lease", own_house.namespace, own_house.lease, spec=spec))

    give_lease("dead", 1)
    replica = own_house.start(**BRISK)
    soon(lambda: is_active(replica))
    give_lease("another", 600)
    assert replica.child.process.wait(PATIENCE) == 1
    assert "This replica lost its lease" in replica.log


def test_a_replica_that_is_cut_off_stops_watching(own_house, proxy):
    replica = own_house.start(kubeconfig=proxy.kubeconfig, wait=False, RELIST="1", PILOTAGE_POLICY_LEASE_SECONDS="3")
    soon(lambda: "This replica runs the watches" in replica.log)
    proxy.hold(path="/leases/")
    assert replica.child.process.wait(PATIENCE) == 1


def test_a_replica_for_admission_alone_takes_no_lease(own_house):
    replica = own_house.start("--no-watch")
    assert replica.review("validate", request_for(own_house.config_map("any", "counted")))["allowed"]
    assert replica.stop() == 0
    assert own_house.kube.get(LEASES, own_house.namespace, own_house.lease) is None
