"""The admin of a project or an environment maps secrets, and reaches only what was granted."""

import pytest

from apps.secrets.models import Manager


@pytest.fixture
def granted(connect, shop_admin, mapping):
    connect(
        grants=[{"project": "shop", "paths": ["shop"]}, {"project": "shop", "environment": "test", "paths": ["stg"]}]
    )
    assert shop_admin.post("managers/", mapping | {"secrets": [{"name": "DB_PASSWORD", "path": "shop/db"}]}).json()[
        "name"
    ]


@pytest.mark.parametrize("path", ["blog/db", "shopping/db", "stg/db"])
def test_a_path_must_be_granted_for_every_cluster(shop_admin, granted, refused, path):
    refused(shop_admin.put("managers/shop/secrets/TOKEN/", {"path": path}), 400, "On the cluster production", path)

    assert Manager.objects.get().secrets.count() == 1


def test_a_grant_for_an_environment_serves_its_clusters(shop_admin, granted):
    higher = {"name": "staging", "cluster": "staging", "secrets": [{"name": "DB_PASSWORD", "path": "stg/db"}]}

    assert shop_admin.post("managers/", higher).status_code == 201


def test_a_connector_of_another_project_does_not_exist_to_them(root, shop_admin, granted, connect, refused):
    connect("private", projects=[])

    near = shop_admin.put("managers/shop/secrets/TOKEN/", {"connector": "privat"})

    assert "private" not in near.text
    refused(shop_admin.put("managers/shop/secrets/TOKEN/", {"connector": "private"}), 400, "no connector private")
    refused(root.put("managers/shop/secrets/TOKEN/", {"connector": "private"}), 400, "On the cluster", "grant")


def test_a_withdrawn_grant_blocks_only_changes_that_need_it(root, shop_admin, granted, refused):
    root.patch("connectors/store/", {"grants": [{"project": "shop", "paths": ["new"]}]})

    assert shop_admin.put("managers/shop/secrets/TOKEN/", {"path": "new/token"}).status_code == 200
    refused(shop_admin.put("managers/shop/secrets/DB_PASSWORD/", {"path": "shop/other"}), 400, "shop/other")


def test_a_manager_is_moved_only_by_an_admin_of_both_places(root, granted, in_test, refused):
    client = in_test("admin")
    assert client.post("managers/", {"name": "staging", "cluster": "staging"}).status_code == 201
    assert root.delete("managers/shop/").status_code == 204

    refused(client.put("managers/staging/", {"name": "staging", "project": "shop"}), 403, "admin")
    assert client.put("managers/staging/", {"name": "staging", "environment": "test"}).status_code == 200
