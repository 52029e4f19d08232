import contextlib

import pytest

from pilotage.kube.errors import ApiError, KubeError
from pilotage.policy import Capability
from pilotage.policy.runtime.cluster import Cluster
from tests.support.access import certificate_user, connect, edited, manifest, put
from tests.support.policy_reviews import answer, request_for, thing
from tests.support.policy_server import soon


@pytest.fixture
def cluster(house, kube):
    return Cluster(kube, "test", house.namespace)


def validate(cluster, callback, **fields):
    rules = Capability("rules")
    rules.connect = lambda: cluster
    rules.when("Pod").created().alias("check").validate(lambda request: callback(rules.cluster))
    return answer("validate", request_for(thing(), **fields), rules)


def test_a_custom_kind_is_found_once_it_is_installed_and_its_status_is_written(house, cluster, namespace):
    group = f"{namespace}.example.com"
    with pytest.raises(KubeError, match=f"The cluster serves no Widget.{group}"):
        cluster.get("Widget", "a", house.namespace, group=group)
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}}
    definition = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", f"widgets.{group}")
    definition = put(house.kube, definition | {"spec": spec | {"versions": [version]}})

    def make():
        with contextlib.suppress(KubeError):
            return cluster.apply(manifest(f"{group}/v1", "Widget", house.namespace, "a"))

    assert cluster.patch(soon(make), {"ready": True}, status=True)["status"] == {"ready": True}
    cluster.delete(definition)


def test_a_dry_run_changes_nothing(house, cluster):
    before = house.put("untouched")

    def meddle(cluster):
        cluster.patch(before, {"data": {"a": "1"}})
        cluster.write_event(before, "Meddled", "In a dry run")
        cluster.delete(before)

    assert validate(cluster, meddle, dryRun=True)["allowed"]
    assert house.get("untouched") == before
    assert "Meddled" not in [event["reason"] for event in cluster.list("Event", house.namespace)]


def test_an_object_made_anew_is_not_deleted_for_the_old_one(house, cluster):
    old = house.put("reborn")
    house.delete("reborn")
    new = house.put("reborn")
    cluster.delete(old)
    assert house.get("reborn") == new


def test_a_refused_write_does_not_quote_a_secret(house, cluster):
    secret = cluster.apply(manifest("v1", "Secret", house.namespace, "refused"))
    with pytest.raises(ApiError) as raised:
        cluster.patch(secret, {"data": {"password": "hunter2!"}})
    assert "hunter2" not in str(raised.value)


def test_a_missing_right_is_named(lab, house):
    with connect(edited(lab.kubeconfig, user=certificate_user(lab, "nobody"))) as client:
        response = validate(Cluster(client, "test", house.namespace), lambda cluster: cluster.get("Node", "a"))
    assert response["status"]["message"].startswith('rules/check failed: The user "nobody" may not get nodes')
