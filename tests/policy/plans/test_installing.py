"""One policy, in the plan and at admission."""

import pytest

from apps.policies.models import ModuleInstallation
from pilotage.policy.assets import credentials
from tests.support.access import eventually, manifest
from tests.support.lab import running_lab
from tests.support.plans import config, deployment
from tests.support.policies import (
    add_module,
    add_rule,
    effects,
    excuse,
    findings,
    kubectl_says,
    module,
    scanned,
    set_mode,
    succeeded,
)
from tests.support.policy_pods import running_pod

pytestmark = pytest.mark.slow

LATEST = deployment(image="app:latest")
GUARD = """
from datetime import timedelta

@guard.when("ConfigMap").created_or_updated().validate
def no_debug(request):
    if request.object.get("data", {}).get("debug"):
        request.deny("Turn debug off.")

@guard.schedule(every=timedelta(hours=1))
def count():
    guard.store["visits"] = "hunter" + "2"
"""
NAME = "pilotage-policy-house"
DEBUG = config(debug="on")
INSTALLATION = "policy-modules/house/installations/lab/"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A webhook here would reach other tests' objects."""
    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


def refusal(site, wanted):
    return eventually(lambda: kubectl_says(site, wanted), lambda answer: not answer[0])[1]


def test_a_rule_blocks_a_plan_and_refuses_the_same_object_from_kubectl(site):
    add_rule(site)
    earlier = site.deploy(web=[config()])
    assert succeeded(site.client.put("policies/no-latest/installations/lab/"))["instance"] == "rule:no-latest"

    [plan] = site.sweep()
    assert set(plan.actions) == {f"ValidatingAdmissionPolicy{end} pilotage-no-latest" for end in ("", "Binding")}
    plan.apply()
    site.assert_converged()

    assert site.plan(f"{earlier.path}rollback/")["status"] == "empty"
    assert site.client.post(f"{earlier.path}rollback/", {"instances": ["rule:no-latest"]}).status_code == 409
    assert site.client.post("clusters/lab/instances/rule:no-latest/release/").status_code == 409
    assert site.listed("pauses/") == []

    refused = refusal(site, LATEST)
    blocked = site.publish(web=[config(), LATEST]).plan()
    [(_, effect, message)] = findings(blocked, "Deployment web")
    assert (blocked["status"], blocked["skipped"], effect) == ("blocked", [], "block")
    assert message in refused

    succeeded(excuse(site, "no-latest"))
    first = site.plan().apply()
    assert "Plan again once rule:no-latest is applied" in first.causes["web"]
    eventually(lambda: kubectl_says(site, LATEST)[0])
    assert effects(site.plan().apply()) == [("no-latest", "excused")]

    other = deployment("api", image="api:latest")
    set_mode(site, "no-latest", "warn")
    site.plan().apply()
    assert "Warning" in eventually(lambda: kubectl_says(site, other), lambda answer: answer[0])[1]
    assert effects(site.publish(web=[config(), LATEST, other]).plan(), "Deployment api") == [("no-latest", "warn")]

    succeeded(site.client.delete("policies/no-latest/"))
    assert list(site.plan().apply().actions.values()).count("delete") == 2
    assert [each["name"] for each in site.listed("clusters/lab/instances/")] == ["web"]


def test_a_module_is_installed_upgraded_and_removed_by_plans(site, tmp_path, monkeypatch):
    site.deploy(web=[config()])
    add_module(site, GUARD)
    succeeded(site.client.put(INSTALLATION, {"image": "registry.example/pilotage:1"}))
    keys = ModuleInstallation.objects.get().credentials

    plan = site.plan()
    assert "path: /validate/********" in plan.change("ValidatingWebhookConfiguration pilotage-policy-house")["diff"]
    assert [each["warnings"] for each in plan.changes if each["warnings"]] == []
    assert list(plan.steps)[-2:] == ["module:house/runtime", "module:house/webhooks"]
    plan.apply()
    assert site.plan(instances=["module:house"], full=True)["status"] == site.plan()["status"] == "empty"
    assert site.check()["drift"] == "none"
    assert "no endpoints available" in refusal(site, DEBUG)
    assert "/validate/********" in site.plan(full=True)["error"]

    with (
        running_pod(site.lab, "pilotage-system", "policy-house-admission", tmp_path / "admission"),
        running_pod(site.lab, "pilotage-system", "policy-house-watcher", tmp_path / "watcher"),
    ):
        eventually(lambda: "Turn debug off." in refusal(site, DEBUG))
        blocked = site.publish(web=[DEBUG]).plan(instances=["web"])
        assert findings(blocked, "ConfigMap settings") == [("house.guard", "block", "Turn debug off.")]

        def state():
            scanned(site)
            return site.listed("policy-modules/house/installations/")[0]["state"]["guard"]

        kept = eventually(state, lambda found: found["schedules"] and found["schedules"][0]["completed"])
        assert (kept["store"], kept["schedules"][0]["name"]) == ({"visits": 7}, "count")

    site.publish(web=[config()])
    succeeded(site.client.put("policy-modules/house/", {"code": module(GUARD.replace("Turn", "Switch"))}))
    upgrade = site.plan().apply()
    assert any("Switch debug off." in each["diff"] for each in upgrade.changes)
    assert upgrade.change("Deployment policy-house-admission")["restarts"]

    monkeypatch.setattr(credentials, "RENEWED_WITHIN", credentials.LIFETIME)
    scanned(site)
    monkeypatch.undo()
    assert site.plan().apply().actions["Secret policy-house-tls"] == "update"

    succeeded(site.client.delete(INSTALLATION))
    removal = site.plan().apply()
    assert set(removal.actions.values()) == {"delete"}
    assert site.live(manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", NAME)) is None
    shown = str([(each, each.changes) for each in site.quiet()]) + str(site.listed("activity/"))
    assert [
        shown.partition(text)[0][-600:] for text in (keys.token, keys.key.splitlines()[2], "hunter2") if text in shown
    ] == []
