import pytest

from apps.clusters.models import Cluster, Connection, Snapshot
from apps.plans.models import Plan
from apps.projects.models import Project


def test_a_name_is_taken_once(api, admin, shop):
    response = api(admin).post("projects/", {"name": "shop"})

    assert (response.status_code, response.json()["code"]) == (409, "name_taken")


@pytest.mark.parametrize("name", ["", "..", "a/b", "a b", "x" * 254, "a\0b", None, ["a"]])
def test_a_name_must_fit_in_a_url(api, admin, name):
    assert api(admin).post("projects/", {"name": name}).status_code == 400
    assert not Project.objects.exists()


def test_the_description_can_change(api, operator, shop):
    api(operator).patch("projects/shop/", {"description": "Café"})

    assert api(operator).get("projects/shop/").json()["description"] == "Café"


def test_a_project_goes_with_its_history_and_clusters_and_leaves_its_events(api, admin, shop):
    staging = Cluster.objects.get(name="staging")
    snapshot = Snapshot.objects.create(cluster=staging, instance_name="web", revision=shop.revision)
    staging.instances.update(applied_snapshot=snapshot)
    Plan.objects.create(cluster=staging, revision=shop.revision).planned_instances.create(
        name="web", snapshot=snapshot, writes_version=0, changed=True
    )

    assert api(admin).delete("projects/shop/").status_code == 204

    assert not Project.objects.exists()
    assert not Cluster.objects.exists()
    verbs = [event["verb"] for event in api(admin).get("activity/?verb=project.").json()["results"]]
    assert verbs == ["project.deleted", "project.created"]


def test_a_project_that_can_still_reach_a_cluster_stays(api, admin, shop):
    Connection.objects.create(cluster=Cluster.objects.get(name="staging"), credentials={})

    response = api(admin).delete("projects/shop/")

    assert (response.status_code, response.json()["code"]) == (409, "project_in_use")
    assert "staging" in response.json()["message"]
    assert Cluster.objects.count() == 2
