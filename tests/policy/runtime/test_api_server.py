"""The webhook behind a real API server."""

import json

import pytest

from pilotage.kube.errors import ApiError
from tests.support.access import CONFIG_MAPS, encoded, manifest, put
from tests.support.policy_server import soon

GROUP = "admissionregistration.k8s.io/v1"


@pytest.fixture(scope="module", autouse=True)
def registered(house, replica):
    def configuration(kind, stage):
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps", "secrets"], "operations": ["*"]}
        authority = encoded((replica.folder / "ca.crt").read_text())
        webhook = {
            "name": "house.example.com",
            "clientConfig": {"url": f"{replica.url}/{stage}/{replica.token}", "caBundle": authority},
            "rules": [rule],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": house.namespace}},
            "objectSelector": {"matchLabels": {"admitted": ""}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "NoneOnDryRun",
        }
        return put(house.kube, manifest(GROUP, kind, "", house.namespace, webhooks=[webhook]))

    house.put("legacy", "admitted", "finalized", debug="1")
    soon(lambda: house.finalizers("legacy"))
    made = [
        configuration("MutatingWebhookConfiguration", "mutate"),
        configuration("ValidatingWebhookConfiguration", "validate"),
    ]
    soon(
        lambda: house.kube.create(CONFIG_MAPS, house.config_map("probe", "admitted"), dry_run=True),
        lambda written: written.warnings and len(written.object["metadata"]["labels"]) == 2,
    )
    yield
    for each in made:
        house.kube.request("DELETE", house.kube.discovery.find(GROUP, each["kind"]).path("", house.namespace))


def test_a_mutation_is_stored_and_a_warning_is_shown(house):
    written = house.kube.create(CONFIG_MAPS, house.config_map("mutated", "admitted"))
    assert (house.get("mutated")["metadata"]["labels"]["example.com/team"], written.warnings) == ("shop", ("checked",))


def test_kubectl_is_refused_with_the_policys_name_and_message(lab, house):
    with pytest.raises(AssertionError, match="denied the request: house/no_debug: debug is not allowed"):
        lab.kubectl("apply", "-f", "-", stdin=json.dumps(house.config_map("refused", "admitted", debug="1")))


def test_a_denial_keeps_its_code(house):
    with pytest.raises(ApiError) as raised:
        house.put("refused", "admitted", debug="1")
    assert raised.value.status == 422


def test_a_deletion_can_be_denied(house):
    house.put("kept", "admitted", "protected")
    with pytest.raises(ApiError, match="house/keep: kept is protected"):
        house.delete("kept")


def test_a_secrets_bytes_survive_a_mutation(house):
    secret = house.config_map("binary", "admitted", key="//4A", empty="") | {"kind": "Secret"}
    stored = put(house.kube, secret)
    assert (stored["data"], stored["metadata"]["labels"]["example.com/team"]) == (secret["data"], "shop")


def test_an_object_is_born_with_its_finalizer(house):
    assert house.put("born", "admitted", "finalized")["metadata"]["finalizers"] == [house.finalizer]


def test_an_object_from_before_a_rule_can_still_be_finalized(house):
    house.delete("legacy")
    assert soon(lambda: house.get("legacy") is None)


def test_a_dry_run_writes_to_neither_the_store_nor_the_cluster(house, replica):
    house.kube.create(CONFIG_MAPS, house.config_map("dry", "admitted", "remembered", value="1"), dry_run=True)
    house.kube.create(CONFIG_MAPS, house.config_map("wet", "admitted", "remembered", value="2"))
    assert "dry" not in replica.calls(call="stored", wet="2")[-1]
    assert (house.get("dry-copy"), bool(house.get("wet-copy"))) == (None, True)


def test_a_stored_value_reaches_no_error_and_no_log(house, replica):
    with pytest.raises(ApiError, match=r"house/remember failed with ValueError\b") as raised:
        house.put("private", "admitted", "remembered", value="hunter2", fail="")
    assert replica.calls(call="stored", private="hunter2")
    assert "hunter2" not in f"{raised.value}{replica.log}{replica.http.get('/metrics').text}"
