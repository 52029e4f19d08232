"""Which row a declared cluster gets, and what no commit can change about it."""

import pytest

from apps.clusters.models import Cluster, Connection
from apps.plans.models import Plan
from tests.support.people import make_user
from tests.support.projects import SHOP, STAGING, WEB, cluster_files, post_files


def row(name):
    return Cluster.objects.get(name=name)


@pytest.mark.parametrize(("first", "later"), [("live", "test"), ("live", None), (None, "test")])
def test_the_environment_is_taken_from_the_file_once(api, admin, upload, first, later):
    upload(cluster_files("edge", environment=first))
    upload(cluster_files("edge", environment=later))

    cluster = api(admin).get("clusters/edge/").json()

    assert (cluster["environment"], cluster["declared_environment"]) == (first, later or "")
    assert len(api(admin).get("activity/?verb=cluster.environment_declared").json()["results"]) == 1


def test_an_edit_does_not_move_a_cluster_and_an_admin_does(api, admin, operator, shop):
    edited = api(operator).patch("clusters/production/", {"declared_environment": "test"}).json()
    moved = api(admin).put("clusters/production/environment/", {"environment": "test"}).json()

    assert (edited["environment"], edited["declared_environment"]) == ("live", "test")
    assert moved["environment"] == "test"
    assert api(admin).put("clusters/production/environment/", {"environment": None}).json()["environment"] is None


def test_a_cluster_that_leaves_is_orphaned_with_all_that_it_had(api, admin, upload, shop):
    api(admin).put("clusters/production/instances/web/overrides/greeting/", {"value": "hi"})
    version = row("production").inputs_version

    upload(WEB | STAGING)

    assert api(admin).get("clusters/production/").json().items() >= {"orphaned": True, "pending": False}.items()
    web = api(admin).get("clusters/production/instances/web/").json()
    assert (web["state"], [each["variable"] for each in web["overrides"]]) == ("enabled", ["greeting"])
    assert row("production").inputs_version == version
    assert api(admin).patch("clusters/production/instances/web/", {}).json()["code"] == "cluster_orphaned"


def test_leaving_and_returning_does_not_shed_the_environment(upload, shop):
    before = row("production")
    upload(WEB | STAGING)

    upload(SHOP | cluster_files("production", "web", environment="test"))

    after = row("production")
    assert (after.pk, after.environment.name, after.orphaned) == (before.pk, "live", False)
    assert after.inputs_version > before.inputs_version


def test_a_renamed_cluster_is_a_new_one_without_credentials(upload, shop):
    Connection.objects.create(cluster=row("production"), credentials={})

    upload(WEB | cluster_files("renamed", "web", environment="test"))

    assert not row("renamed").connected
    assert row("production").orphaned


def test_binding_hands_a_renamed_cluster_its_old_row_and_environment(upload, shop):
    upload(WEB | STAGING | cluster_files("renamed", "web", environment="test"), bind={"renamed": "production"})

    cluster = row("production")
    assert (cluster.declared_name, cluster.environment.name, cluster.orphaned) == ("renamed", "live", False)
    assert Cluster.objects.count() == 2


def test_a_name_that_another_project_holds_is_refused_with_an_offer(api, admin, upload, shop):
    upload(cluster_files("blog-staging"), project="third")
    api(admin).post("projects/", {"name": "blog"})

    refused = post_files(api(admin), "blog", WEB | STAGING)

    assert (refused.status_code, refused.json()["code"]) == (409, "cluster_name_taken")
    assert refused.json()["clusters"] == [{"name": "staging", "suggestion": "blog-staging-2"}]

    upload(WEB | STAGING, project="blog", bind={"staging": "blog-staging-2"})
    upload(WEB | cluster_files("staging", "web", region="eu"), project="blog")
    api(admin).patch("clusters/blog-staging-2/instances/web/", {"enabled": False})

    assert (row("blog-staging-2").region, row("blog-staging-2").instances.get().state) == ("eu", "disabled")
    assert (row("staging").project, row("staging").instances.get().state) == (shop, "enabled")


def test_another_project_cannot_bind_an_orphan(api, admin, upload, shop):
    upload(WEB)
    api(admin).post("projects/", {"name": "blog"})

    assert post_files(api(admin), "blog", cluster_files("mine"), bind={"mine": "production"}).status_code == 409


@pytest.mark.parametrize(
    ("bind", "code"),
    [
        ({"a": "x", "b": "x"}, "cluster_name_taken"),
        ({"a": "b"}, "cluster_name_taken"),
        ({"a": "staging"}, "cluster_name_taken"),
        ({"staging": "x"}, "cluster_bound"),
        ({"absent": "x"}, "invalid"),
        ({"a": "x/y"}, "invalid_name"),
        (["a"], "invalid"),
    ],
)
def test_a_binding_that_cannot_hold_is_refused(api, admin, shop, bind, code):
    response = post_files(api(admin), "shop", SHOP | cluster_files("a") | cluster_files("b"), bind=bind)

    assert response.json()["code"] == code
    assert Cluster.objects.count() == 2


def test_only_an_orphan_that_is_not_being_applied_can_be_forgotten(api, admin, shop):
    client = api(admin)
    plan = Plan.objects.create(cluster=row("staging"), status=Plan.Status.APPLYING)

    assert client.post("clusters/staging/forget/").json()["code"] == "cluster_in_project"
    assert client.delete("clusters/staging/").status_code == 204
    assert client.post("clusters/staging/forget/").json()["code"] == "cluster_busy"
    plan.delete()
    assert client.post("clusters/staging/forget/").status_code == 204
    assert client.get("clusters/staging/").status_code == 404


def test_a_projects_admin_cannot_move_its_clusters(api, shop):
    client = api(make_user("owner", "admin", project=shop))

    assert client.put("clusters/production/environment/", {"environment": "test"}).status_code == 403
