import pytest

from pilotage.kube.ownership import OWNER_LABEL
from tests.handover.playing import helm_release, kustomization
from tests.support.access import manifest
from tests.support.plans import App, config, deployment, secret
from tests.support.policies import add_rule, succeeded

pytestmark = pytest.mark.slow

RELEASE = "clusters/lab/release/"
OBJECTS = [config(), secret(password="hunter22"), deployment()]


def untouched(site, objects):
    found = [site.live(each) for each in objects]
    return [(o["metadata"]["uid"], o["metadata"].get("generation"), o.get("spec"), o.get("data")) for o in found]


def test_a_cluster_leaves_with_everything_running_and_flux_can_take_it(site, flux, proxy):
    objects = [*OBJECTS, helm_release()]
    site.deploy(web=OBJECTS, cache=App(objects[-1], wait=False))
    site.automate(apply_mode="automatic", drift_mode="repair")
    before = untouched(site, objects)

    plan = site.plan(RELEASE)
    assert (set(plan.actions.values()), len(plan.actions)) == ({"keep"}, 4)
    assert plan.post("approve").json()["code"] == "confirmation_required"
    assert set(plan.apply().steps) == {"web/app: leave running", "cache/app: leave running"}
    assert (site.inventory, OWNER_LABEL in site.live(deployment())["metadata"].get("labels", {})) == ({}, False)

    written = len(proxy.writes)
    site.publish(renamed=[deployment(image="app:2")], new=[config("new")])
    assert (site.sweep(), len(proxy.writes)) == ([], written)

    flux.bootstrap("root", root=[kustomization(site.namespace, "root"), *objects])
    assert untouched(site, objects) == before
    assert [each for each in proxy.writes if each.method == "DELETE"] == []


def test_installed_policies_stay_and_only_an_admin_may_leave_or_come_back(site, api, operator):
    add_rule(site, "leaving")
    site.publish(web=[config()])
    succeeded(site.client.put("policies/leaving/installations/lab/"))
    site.plan().apply()
    binding = manifest("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "", "pilotage-leaving")
    assert [api(operator).post(RELEASE).status_code, api(operator).delete(RELEASE).status_code] == [403, 403]
    assert site.client.delete(RELEASE).json()["code"] == "not_released"

    kept = site.plan(RELEASE).apply().actions
    assert site.live(binding)
    assert site.client.post("clusters/lab/flux-kustomizations/a/b/hand-over/").json()["code"] == "cluster_left"
    assert site.client.delete(RELEASE).status_code == 204

    (plan,) = site.sweep()
    assert plan.actions == dict.fromkeys(kept.keys() - {"Namespace"}, "adopt")
    assert (site.listed("pauses/"), any(each["needs_confirmation"] for each in plan.changes)) == ([], False)
    plan.apply()
    succeeded(site.client.delete("policies/leaving/installations/lab/"))
    site.plan().apply()


def test_plans_made_before_leaving_and_a_departure_made_before_an_apply_are_stale(site):
    site.deploy(web=[config()])
    departure = site.plan(RELEASE)
    site.deploy(web=[config()], db=[config("db")])
    assert (departure.run()["status"], site.listed("pauses/")) == ("stale", [])

    creating = site.publish(web=[config()], db=[config("db")], cache=[config("cache")]).plan()
    site.plan(RELEASE).apply()

    assert (creating.run()["status"], site.live(config("cache"))) == ("stale", None)


def test_a_released_instance_is_not_taken_back_by_itself_under_another_name(site):
    site.deploy(db=[deployment("db")])
    site.automate(apply_mode="automatic")
    site.plan("clusters/lab/instances/db/release/").apply()
    before = untouched(site, [deployment("db")])

    (plan,) = site.publish(database=[deployment("db", image="app:2")]).sweep()

    assert (plan["status"], untouched(site, [deployment("db")])) == ("ready", before)
    assert plan.change("Deployment db")["confirmation"] == "Take back objects that were released"
    plan.apply()
    site.assert_converged()
