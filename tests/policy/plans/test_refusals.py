"""Requests about policies that cannot be met, and what changes no inputs."""

from datetime import UTC, datetime, timedelta

import pytest

from apps.clusters.models import Cluster, Instance
from apps.policies.models import Module, Policy
from pilotage.project.resolved import ResolvedInstance, ResolvedKustomization
from tests.support.policies import NO_LATEST, module, stored_policies, succeeded
from tests.support.projects import WEB, cluster_files


@pytest.fixture
def client(api, admin, shop):
    stored_policies(Cluster.objects.get(name="staging"))
    return api(admin)


def in_days(days):
    return (datetime.now(UTC) + timedelta(days)).isoformat()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"reason": " "}, "reason"),
        ({"expires_at": None}, "expires_at"),
        ({"expires_at": in_days(-1)}, "in the future"),
        ({"expires_at": in_days(400)}, "within a year"),
        ({"kind": "deployment"}, "Write Deployment"),
        ({"name": "*"}, "one object"),
        ({"namespace": ""}, "namespace"),
    ],
)
def test_an_exception_needs_one_object_a_reason_and_an_expiry(client, fields, words):
    body = {"policy": "tags", "cluster": "staging", "kind": "Deployment", "namespace": "a", "name": "web"}

    answer = client.post("policy-exceptions/", body | {"reason": "Why", "expires_at": in_days(1)} | fields)

    assert (answer.status_code, words in answer.text) == (400, True), answer.text


def test_what_belongs_to_a_module_or_another_project_is_refused(client, upload):
    upload(WEB | cluster_files("edge", "web"), project="other")

    answers = [
        client.post("policies/", {"name": "tags", "spec": NO_LATEST}),
        client.post("policies/", {"name": "both", "spec": NO_LATEST, "text": "pack: no-latest-tag"}),
        client.put("policies/house.guard/", {"spec": NO_LATEST}),
        client.put("policies/house.guard/installations/staging/"),
        client.put("policies/shop:own/installations/edge/"),
        client.post("policies/tags/modes/", {"modes": {"absent": "warn"}}),
    ]

    assert [each.status_code for each in answers] == [409, 400, 409, 409, 400, 404]


def test_code_from_which_an_installation_cannot_be_built_changes_nothing(client):
    code = module('guard.when("Widget", group="example.com").created().validate(id)')

    answer = client.put("policy-modules/house/", {"code": code})

    assert (answer.status_code, "plural" in answer.json()["message"]) == (400, True)
    assert (Module.objects.get().code, len(Policy.objects.get(name="house.guard").bindings)) == ("", 1)


def test_a_rule_that_runs_only_in_plans_makes_nothing_pending(api, admin, shop):
    before = list(Instance.objects.values_list("name", "inputs_digest"))

    succeeded(api(admin).post("policies/", {"name": "tags", "spec": NO_LATEST}))
    succeeded(api(admin).put("clusters/staging/environment/", {"environment": None}))

    assert list(Instance.objects.values_list("name", "inputs_digest")) == before


def test_inputs_without_policies_are_stored_and_digested_with_no_word_of_them():
    app = ResolvedKustomization(name="app", path=".", values={})

    stored = ResolvedInstance(name="web", template="web", kustomizations=(app,)).model_dump(mode="json")

    assert ("mutators" in stored, "objects" in stored["kustomizations"][0]) == (False, False)


def test_a_renamed_capability_loses_its_exceptions_only_if_that_is_asked_for(client):
    code = module('guard.when("Pod").created().validate(id)').replace('"guard"', '"renamed"')

    assert client.put("policy-modules/house/", {"code": code}).json()["code"] == "discard_required"
    assert Policy.objects.get(name="house.guard").waivers.exists()
    assert succeeded(client.put("policy-modules/house/", {"code": code, "discard": True}))["policies"] == [
        "house.renamed"
    ]
