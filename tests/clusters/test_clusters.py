import pytest
import yaml

from apps.clusters.models import Cluster, Connection
from pilotage.secrets.masking import MASK
from tests.support.projects import SHOP, WEB, cluster_files, document


def cluster_file(client, name):
    return yaml.safe_load(client.get(f"projects/shop/files/clusters/{name}/cluster.yaml").content)


def test_a_new_cluster_is_written_to_the_files(api, operator, shop):
    fields = {"description": "Près de Paris", "environment": "eu/edge", "labels": {"tier": "1"}}

    response = api(operator).post("clusters/", {"project": "shop", "name": "edge", **fields})

    assert response.status_code == 201
    assert response.json().items() >= fields.items()
    assert cluster_file(api(operator), "edge")["metadata"] == {"name": "edge", **fields}
    assert api(operator).get("environments/eu/edge/").json()["name"] == "eu/edge"


def test_creating_never_edits(api, operator, shop):
    response = api(operator).post("clusters/", {"project": "shop", "name": "staging", "region": "eu"})

    assert (response.status_code, response.json()["code"]) == (409, "name_taken")


def test_an_edit_leaves_the_other_fields_and_hidden_values_alone(api, operator, upload):
    upload(WEB | cluster_files("edge", "web", values={"password": "kept"}, region="eu", description="Old"))
    shown = api(operator).get("clusters/edge/").json()["values"]

    edited = api(operator).patch("clusters/edge/", {"description": "", "values": shown | {"greeting": "hi"}}).json()

    assert (edited["description"], edited["region"]) == ("", "eu")
    assert edited["values"] == {"password": MASK, "greeting": "hi"}
    assert cluster_file(api(operator), "edge")["spec"]["values"] == {"password": "kept", "greeting": "hi"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("environment=live", ["production"]),
        ("project=shop&search=STAG", ["staging"]),
        ("project=other", []),
        ("pending=false", ["idle"]),
        ("connected=true", ["staging"]),
        ("connected=false&health=failed", ["production"]),
    ],
)
def test_the_list_is_filtered(api, viewer, upload, query, expected):
    upload(SHOP | cluster_files("idle"))
    Connection.objects.create(cluster=Cluster.objects.get(name="staging"), credentials={})
    Cluster.objects.filter(name="production").update(health="failed")

    assert [each["name"] for each in api(viewer).get(f"clusters/?{query}").json()["results"]] == expected


def test_nodes_follow_the_files_with_their_profiles_merged_in(api, viewer, upload):
    taint = {"key": "gpu", "effect": "NoSchedule"}
    node = {"role": "controller", "address": "10.0.0.1", "profile": "gpu", "labels": {"zone": "a"}}
    profile = {"profiles/gpu.yaml": document("NodeProfile", "gpu", {"labels": {"gpu": "yes"}, "taints": [taint]})}
    upload(SHOP | profile | {"clusters/staging/nodes/one.yaml": document("Node", "one", node, cluster="staging")})

    (listed,) = api(viewer).get("clusters/staging/nodes/").json()["results"]
    upload(SHOP)

    assert listed == node | {"name": "one", "labels": {"gpu": "yes", "zone": "a"}, "taints": [taint], "annotations": {}}
    assert api(viewer).get("clusters/staging/nodes/").json()["results"] == []


def test_an_environment_is_deleted_once_it_is_empty(api, admin, shop):
    client = api(admin)

    assert client.post("environments/", {"name": "live"}).json()["code"] == "name_taken"
    assert client.patch("environments/live/", {"description": "Real"}).json() == {"name": "live", "description": "Real"}
    assert client.delete("environments/live/").json()["code"] == "environment_in_use"
    client.put("clusters/production/environment/", {"environment": None})
    assert client.delete("environments/live/").status_code == 204
