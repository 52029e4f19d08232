import pytest
from django.db.models import F

from apps.clusters.models import Cluster, Instance
from apps.plans.models import Plan
from pilotage.secrets.masking import MASK
from tests.support.projects import PRODUCTION, SHOP, WEB, cluster_files, template_files

STAGING_WEB = "clusters/staging/instances/web/"
WITHOUT_WEB = WEB | PRODUCTION | cluster_files("staging")


def values(response):
    return {each["name"]: (each["value"], each["origin"]) for each in response.json()["values"]}


def versions():
    return dict(Cluster.objects.values_list("name", "inputs_version"))


def mark_applied():
    Instance.objects.update(applied_digest=F("inputs_digest"))


def test_each_value_says_where_it_came_from(api, viewer, upload):
    upload(WEB | cluster_files("staging", {"name": "web", "values": {"greeting": "hi"}}, values={"replicas": "2"}))

    assert values(api(viewer).get(STAGING_WEB)) == {
        "greeting": ("hi", "instance"),
        "replicas": ("2", "cluster"),
        "password": (MASK, "default"),
        "namespace": ("default", "default"),
    }


def test_dependencies_come_first(api, viewer, upload):
    upload(WEB | template_files("api", depends_on=["web/app"]) | cluster_files("staging", "api", "web"))

    listed = api(viewer).get("clusters/staging/instances/").json()["results"]

    assert [(each["name"], each["depends_on"]) for each in listed] == [("web", []), ("api", ["web"])]


def test_only_the_cluster_whose_inputs_changed_asks_for_a_plan(api, viewer, upload, shop):
    mark_applied()
    before = versions()

    upload(SHOP | template_files("unused") | cluster_files("production", "web", region="eu") | {"README.md": "Hi"})
    assert versions() == before

    upload(SHOP | cluster_files("staging", "web", values={"greeting": "hi"}))
    assert versions() == before | {"staging": before["staging"] + 1}
    assert [each["cluster"] for each in api(viewer).get("instances/?pending=true").json()["results"]] == ["staging"]
    assert [each["cluster"] for each in api(viewer).get("instances/?pending=false").json()["results"]] == ["production"]


def test_a_template_is_put_on_a_cluster_under_any_free_name(api, operator, shop):
    body = {"name": "web.eu", "template": "web", "values": {"replicas": 2, "greeting": True}}

    created = api(operator).post("clusters/staging/instances/", body)

    assert created.status_code == 201
    assert values(created).items() >= {"replicas": ("2", "instance"), "greeting": ("true", "instance")}.items()
    assert api(operator).post("clusters/staging/instances/", body).json()["code"] == "name_taken"


def test_patch_merges_and_put_replaces(api, operator, shop):
    client = api(operator)
    client.patch(STAGING_WEB, {"values": {"greeting": "hi", "replicas": 2}, "enabled": False})

    patched = client.patch(STAGING_WEB, {"values": {"greeting": None}})
    put = client.put(STAGING_WEB, {"template": "web"})

    assert (patched.json()["state"], put.json()["state"]) == ("disabled", "enabled")
    assert (values(patched)["greeting"], values(patched)["replicas"]) == (("hello", "default"), ("2", "instance"))
    assert values(put)["replicas"] == ("1", "default")


def test_sending_back_a_mask_keeps_the_value(api, operator, shop):
    api(operator).patch(STAGING_WEB, {"values": {"password": "kept"}})

    api(operator).put(STAGING_WEB, {"template": "web", "values": {"password": MASK}})

    assert b"password: kept" in api(operator).get("projects/shop/files/clusters/staging/cluster.yaml").content


@pytest.mark.parametrize(
    "body", [{"template": "wbe"}, {"values": {"replicas": "many"}}, {"values": {"greeting": []}}, {"values": {"": "x"}}]
)
def test_a_bad_edit_changes_nothing(api, operator, shop, body):
    assert api(operator).patch(STAGING_WEB, body).status_code == 400
    assert shop.revisions.count() == 1


def test_an_instance_that_was_never_applied_goes_at_once(api, operator, shop):
    assert api(operator).delete(STAGING_WEB).status_code == 204
    assert api(operator).get(STAGING_WEB).status_code == 404


def test_an_applied_instance_stays_pending_until_it_is_pruned_even_without_its_template(api, operator, upload, shop):
    mark_applied()
    before = versions()

    upload(cluster_files("staging"))

    removed = {"state": "removed", "pending": True, "template": None, "values": []}
    assert api(operator).get(STAGING_WEB).json().items() >= removed.items()
    assert versions()["staging"] > before["staging"]
    assert api(operator).patch(STAGING_WEB, {"enabled": True}).json()["code"] == "instance_removed"

    upload(SHOP)

    assert api(operator).get(STAGING_WEB).json().items() >= {"state": "enabled", "pending": False}.items()


@pytest.mark.parametrize(
    ("status", "planned", "stays"), [("applying", "web", True), ("ready", "web", False), ("applying", "other", False)]
)
def test_an_instance_stays_while_a_plan_applies_it(upload, shop, status, planned, stays):
    staging = Cluster.objects.get(name="staging")
    for each_status, name in ((status, planned), ("applied", "web")):
        plan = Plan.objects.create(cluster=staging, status=each_status)
        plan.planned_instances.create(name=name, writes_version=0, changed=True)

    upload(WITHOUT_WEB)

    assert staging.instances.exists() is stays


def test_a_mask_that_hides_nothing_never_becomes_a_value(api, operator, shop):
    client, values = api(operator), {"values": {"password": MASK}}

    answers = [
        client.put(STAGING_WEB, {"template": "web", **values}),
        client.post("clusters/staging/instances/", {"name": "second", "template": "web", **values}),
        client.patch("clusters/staging/", values),
        client.post("clusters/", {"project": "shop", "name": "edge", **values}),
    ]

    assert [answer.status_code for answer in answers] == [400] * 4
    assert all("password has no value here" in answer.json()["message"] for answer in answers)
    assert shop.revisions.count() == 1


def test_another_template_cannot_reveal_a_sensitive_value(api, operator, upload):
    upload(SHOP | template_files("open", {"name": "password", "default": "none"}))
    client, override = api(operator), f"{STAGING_WEB}overrides/password/"
    client.patch(STAGING_WEB, {"values": {"password": "hunter2"}})

    with_value = client.patch(STAGING_WEB, {"template": "open"})
    client.put(override, {"value": "hunter3"})
    with_override = client.patch(STAGING_WEB, {"template": "open", "values": {"password": None}})
    client.delete(override)
    with_neither = client.patch(STAGING_WEB, {"template": "open", "values": {"password": None}})

    assert [each.status_code for each in (with_value, with_override, with_neither)] == [409, 409, 200]
    assert "would show what is now masked: password" in with_value.json()["message"]
    assert "hunter" not in with_neither.text + client.get("activity/").text
