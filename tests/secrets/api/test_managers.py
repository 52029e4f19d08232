import json

import pytest

from apps.clusters.models import Cluster
from apps.secrets.models import Manager, Secret
from tests.support.projects import WEB, cluster_files, template_files


def names(entries):
    return [each["name"] for each in entries]


def history(client):
    return client.get("managers/shop/history/").json()["results"]


def test_a_projects_admin_maps_a_secret_which_its_clusters_then_use(shop_admin, connect, mapping):
    connect()
    before = Cluster.objects.get(name="staging").inputs_version

    made = shop_admin.post("managers/", mapping)

    assert made.status_code == 201
    assert made.json() == shop_admin.get("managers/shop/").json()
    assert shop_admin.get("managers/?project=shop").json()["results"] == [
        {"name": "shop", "project": "shop", "environment": None, "cluster": None}
    ]
    uses = shop_admin.get("secrets/?name=DB_PASSWORD").json()["results"]
    assert {each["cluster"] for each in uses} == {"staging", "production"}
    assert Cluster.objects.get(name="staging").inputs_version > before


def test_sending_back_what_was_read_changes_nothing(root, manager):
    row = Secret.objects.get().pk

    assert root.put("managers/shop/", manager).json() == manager

    assert (Secret.objects.get().pk, len(history(root))) == (row, 1)


def test_the_lone_connector_and_provider_stay_the_defaults_when_a_second_comes(root, manager, connect):
    before = root.get("managers/shop/preview/").json()["results"]
    connect("second")

    assert root.put("managers/shop/providers/other/", {"secret_name": "other"}).status_code == 200

    assert (manager["default_connector"], manager["default_provider"]) == ("store", "app")
    assert root.get("managers/shop/preview/").json()["results"] == before


def test_history_says_what_was_added_changed_and_removed_even_after_a_rename(root, manager):
    secrets = [{"name": "TOKEN"}, {"name": "DB_PASSWORD", "path": "db"}]
    root.put("managers/shop/", manager | {"name": "renamed", "secrets": secrets, "injections": []})
    answer = root.put("managers/renamed/", manager | {"secrets": secrets[::-1], "injections": []}).json()

    _, edited, created = history(root)
    assert names(answer["secrets"]) == ["DB_PASSWORD", "TOKEN"]
    assert edited["message"] == (
        "edited the secret manager renamed: added secret TOKEN; changed name, secret DB_PASSWORD; "
        "removed injection of DB_PASSWORD into web"
    )
    assert (edited["before"]["secret DB_PASSWORD"], edited["after"]["secret DB_PASSWORD"]) == ({}, {"path": "db"})
    assert "provider app" in created["after"].keys() - edited["after"].keys()


def test_one_part_is_changed_at_a_time(root, manager, refused):
    injection = {"secret": "TOKEN", "instance": "web", "options": {"name": "API_TOKEN"}}
    root.put("managers/shop/secrets/TOKEN/", {"path": "token"})
    root.put("managers/shop/secrets/DB_PASSWORD/", {"path": "db"})
    root.post("managers/shop/injections/", injection)
    whole = root.post("managers/shop/injections/", injection).json()

    assert [(each["name"], each["path"]) for each in whole["secrets"]] == [("DB_PASSWORD", "db"), ("TOKEN", "token")]
    assert [each["secret"] for each in whole["injections"]] == ["DB_PASSWORD", "TOKEN"]
    refused(root.delete("managers/shop/secrets/DB_PASSWORD/"), 400, "injection")
    refused(root.delete("managers/shop/providers/app/"), 400, "`app`")
    refused(root.put("managers/shop/secrets/no%20name/", {}), 400, "name")
    for unknown in ("secrets/NONE", "providers/none", "injections/0"):
        refused(root.delete(f"managers/shop/{unknown}/"), 404, "has no")

    assert root.delete(f"managers/shop/injections/{whole['injections'][0]['id']}/").status_code == 204
    assert root.delete("managers/shop/secrets/DB_PASSWORD/").status_code == 204
    left = root.get("managers/shop/").json()
    assert (left["secrets"], left["injections"]) == (whole["secrets"][1:], whole["injections"][1:])


def test_an_injection_keeps_its_id_so_a_repeated_delete_takes_no_other(root, manager):
    [first] = manager["injections"]
    other = first | {"options": {"name": "OTHER"}}
    second, kept = root.put("managers/shop/", manager | {"injections": [other, first]}).json()["injections"]

    statuses = [root.delete(f"managers/shop/injections/{second['id']}/").status_code for _ in range(2)]

    assert statuses == [204, 404]
    assert root.get("managers/shop/").json()["injections"] == [kept] == [first]


def test_a_mapping_that_cannot_work_is_refused_and_leaves_nothing(root, connect, mapping, refused):
    connect()
    provider, injection = mapping["providers"][0], mapping["injections"][0]
    for change, words in [
        ({"project": None}, ["one scope"]),
        ({"cluster": "staging"}, ["one scope"]),
        ({"name": "export"}, ["invalid_name"]),
        ({"name": "two words"}, ["name"]),
        ({"rules": {"within_provider": "mrege"}}, ["rules.within_provider", "merge"]),
        ({"default_connector": "stor"}, ["Did you mean 'store'"]),
        ({"default_provider": "x" * 300}, ["default provider"]),
        ({"secrets": [{"name": "A"}, {"name": "A"}]}, ["2 secrets"]),
        ({"secrets": [{"name": "A", "value": "marker0"}]}, ["secrets.0.value"]),
        ({"secrets": [{"name": "A", "path": "../b"}]}, ["secrets.0.path"]),
        ({"secrets": [{"name": "DB_PASSWORD", "provider": "none"}]}, ["On the cluster production", "`none`"]),
        ({"providers": [provider | {"type": "opake"}]}, ["opaque"]),
        ({"providers": [provider | {"secret_name": "App"}]}, ["providers.0.secret_name"]),
        ({"providers": [provider | {"options": {"a": "\0"}}]}, ["NUL"]),
        ({"providers": [provider | {"options": {"a": float("nan")}}]}, ["NaN"]),
        ({"injections": [injection | {"instance": "wbe"}]}, ["Did you mean 'web'"]),
        ({"injections": [injection | {"secret": "NONE"}]}, ["NONE", "does not exist"]),
        ({"injections": [injection | {"strategy": "volume"}]}, ["mount_path"]),
    ]:
        response = root.post("managers/", json.dumps(mapping | change), content_type="application/json")
        refused(response, 400, *words)
        assert "marker0" not in response.text
    assert not Manager.objects.exists()
    assert root.get("activity/?verb=manager.").json()["results"] == []


def test_a_name_and_a_scope_each_have_one_manager(root, manager, refused):
    refused(root.post("managers/", {"name": "shop", "cluster": "staging"}), 409, "name_taken")
    refused(root.post("managers/", {"name": "second", "project": "shop"}), 409, "scope_taken", "shop")


def test_an_instance_that_has_since_gone_does_not_block_other_edits(root, manager, upload):
    upload(WEB | template_files("api") | cluster_files("staging", "api") | cluster_files("production", "api"))

    assert root.put("managers/shop/secrets/TOKEN/", {}).status_code == 200


def test_a_manager_that_a_higher_one_needs_is_not_deleted_or_moved_away(root, manager, refused):
    higher = {"name": "staging", "cluster": "staging", "secrets": [{"name": "EXTRA"}]}
    assert root.post("managers/", higher).status_code == 201

    refused(root.delete("managers/shop/"), 400, "On the cluster staging")
    refused(root.put("managers/shop/", manager | {"environment": "live"}), 400, "On the cluster staging")

    assert [root.delete(f"managers/{name}/").status_code for name in ("staging", "shop")] == [204, 204]
    assert root.get("secrets/").json()["results"] == []


def test_moving_a_manager_takes_its_secrets_from_the_clusters_that_it_leaves(root, manager):
    assert root.put("managers/shop/", manager | {"environment": "live"}).status_code == 200

    assert {each["cluster"] for each in root.get("secrets/").json()["results"]} == {"production"}


@pytest.mark.parametrize(
    ("route", "source"),
    [("shop/preview/", "DB_PASSWORD"), ("live/preview/", "live/db"), ("shop/preview/?cluster=production", "live/db")],
)
def test_a_preview_layers_managers(root, manager, route, source):
    secrets = [{"name": "DB_PASSWORD", "path": "live/db"}]
    root.post("managers/", {"name": "live", "project": "shop", "environment": "live", "secrets": secrets})

    [secret] = root.get(f"managers/{route}").json()["results"]

    [injection] = secret.pop("injections")
    assert (injection["strategy"], injection["instance"]) == ("env", "web")
    assert secret == {
        "namespace": "default",
        "name": "app",
        "type": "Opaque",
        "keys": ["DB_PASSWORD"],
        "open_ended": False,
        "sources": {"DB_PASSWORD": f"store:{source}"},
    }


def test_a_preview_is_only_for_a_cluster_in_the_scope(root, manager, upload, refused):
    upload(WEB | cluster_files("edge", "web"), project="other")

    refused(root.get("managers/shop/preview/?cluster=edge"), 400, "does not apply")
