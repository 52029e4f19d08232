"""Clusters with the same managers and grants are checked as one."""

import pytest

from apps.secrets.actions import proving
from tests.support.projects import SHOP, cluster_files


@pytest.fixture
def fleet(manager, upload):
    files = dict(SHOP)
    for name in ("test-a", "test-b", "test-c"):
        files |= cluster_files(name, "web", environment="test")
    upload(files)


def test_each_set_is_checked_once_before_a_change_and_once_after(root, fleet, monkeypatch):
    root.post("managers/", {"name": "own", "cluster": "test-b"})
    wired, wiring_of = [], proving.wiring_of
    monkeypatch.setattr(proving, "wiring_of", lambda cluster: wired.append(cluster.name) or wiring_of(cluster))

    assert root.put("managers/shop/secrets/TOKEN/", {}).status_code == 200

    assert wired == ["production", "staging", "test-b"] * 2
    assert len(root.get("secrets/?name=TOKEN").json()["results"]) == 5


def test_a_cluster_that_has_or_gets_its_own_manager_is_checked_by_itself(root, manager, fleet, refused):
    own = {"name": "own", "cluster": "test-c", "injections": [{"secret": "TOKEN", "instance": "web"}]}
    head = "apiVersion: pilotage.dev/v1\nkind: SecretManager\nmetadata: "
    both = f"{head}{{name: live, environment: test}}\n---\n{head}{{name: own, cluster: test-c}}\n"
    both += "spec: {injections: [{secret: TOKEN, instance: web}]}"
    refused(root.post("managers/import/", both, content_type="application/yaml"), 400, "On the cluster test-c")

    root.put("managers/shop/secrets/TOKEN/", {})
    assert root.post("managers/", own).status_code == 201
    refused(root.delete("managers/shop/secrets/TOKEN/"), 400, "On the cluster test-c")
