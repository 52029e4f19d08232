import json
from importlib.metadata import EntryPoint

import pytest
from pydantic import BaseModel, SecretStr

from apps.clusters.models import Cluster
from apps.secrets.models import Connector
from pilotage.secrets.connector import CONNECTORS
from pilotage.secrets.masking import MASK
from tests.support.projects import SHOP, template_files

TOKEN = "dp.sa.marker0token"
URL = "http://127.0.0.1:1"


@pytest.fixture
def hosted(connect):
    return connect("hosted", type="doppler", config={"token": TOKEN, "url": URL})


def stored():
    return Connector.objects.get(name="hosted").config


def test_it_is_shown_with_its_grants_and_without_its_credentials(root, hosted):
    assert hosted == {
        "name": "hosted",
        "type": "doppler",
        "config": {"token": MASK, "url": URL},
        "refresh_seconds": 300,
        "projects": ["shop"],
        "grants": [{"project": "shop", "environment": None, "paths": []}],
    }
    assert root.get("connectors/").json()["results"] == [hosted]
    assert stored()["token"] == TOKEN


def test_others_see_only_the_name_and_type_of_what_their_project_is_granted(shop_admin, hosted, connect):
    connect("private", projects=[])

    assert shop_admin.get("connectors/").json()["results"] == [{"name": "hosted", "type": "doppler"}]
    assert shop_admin.get("connectors/private/").status_code == 404
    assert URL not in shop_admin.get("activity/").text


@pytest.mark.parametrize("token", [{}, {"token": MASK}])
def test_a_credential_that_is_left_out_or_masked_is_kept_but_not_for_a_new_address(root, hosted, refused, token):
    assert root.patch("connectors/hosted/", {"config": {"url": URL, "project": "shop", **token}}).status_code == 200
    for moved in ({"url": "http://127.0.0.1:2"}, {}):
        refused(root.patch("connectors/hosted/", {"config": moved | token}), 400, "credentials_needed", "`token`")

    assert stored() == {"token": TOKEN, "url": URL, "project": "shop"}


def test_a_new_credential_is_audited_by_its_name_alone(root, hosted):
    config = {"token": "dp.sa.marker0other", "url": "http://127.0.0.1:2"}

    assert root.patch("connectors/hosted/", {"config": config}).status_code == 200

    assert stored() == config
    edited, _ = root.get("connectors/hosted/history/").json()["results"]
    assert edited["message"] == "edited the connector hosted, and changed its token"
    assert (edited["before"]["config"]["url"], edited["after"]["config"]["url"]) == (URL, config["url"])
    assert "marker0" not in root.get("activity/").text


def test_null_removes_a_credential_of_a_login_that_is_no_longer_used(root, connect):
    connect("hosted", type="vault", config={"url": URL, "token": TOKEN})
    config = {"url": "http://127.0.0.1:2", "auth": "approle", "role_id": "role", "secret_id": "secret"}

    assert root.patch("connectors/hosted/", {"config": config}).json()["code"] == "credentials_needed"
    assert root.patch("connectors/hosted/", {"config": config | {"token": None}}).status_code == 200
    assert stored() == config


def test_sending_back_what_was_read_changes_nothing_and_widens_no_grant(root, connect):
    grants = [{"project": "shop", "environment": "test", "paths": ["shop/stg"]}]
    made = connect("hosted", type="doppler", config={"token": TOKEN}, grants=grants)

    answer = root.patch("connectors/hosted/", {name: made[name] for name in made.keys() - {"name", "type"}})

    assert answer.json() == made
    assert made["grants"] == grants
    assert len(root.get("connectors/hosted/history/").json()["results"]) == 1


def test_a_nested_credential_of_another_packages_type_is_masked(root, hosted, monkeypatch):
    class Login(BaseModel):
        passwords: list[SecretStr]

    class Nested(BaseModel):
        login: Login | None = None
        realm: str = ""

    monkeypatch.setattr(CONNECTORS["doppler"], "settings_model", Nested)
    Connector.objects.update(config={"login": {"passwords": [TOKEN]}, "realm": "eu"})
    assert root.get("connectors/hosted/").json()["config"] == {"login": MASK, "realm": "eu"}

    Connector.objects.update(type="uninstalled")
    assert root.get("connectors/hosted/").json()["config"] == {"login": MASK, "realm": MASK}
    assert root.delete("connectors/hosted/").status_code == 204


def test_bad_input_names_the_cause_and_quotes_no_credential(root, hosted, refused):
    good = {"name": "new", "type": "doppler", "config": {"token": TOKEN}}
    for change, status, word in [
        ({"name": "hosted"}, 409, "name_taken"),
        ({"name": "a/b"}, 400, "invalid_name"),
        ({"type": "dopler"}, 400, "doppler"),
        ({"config": {}}, 400, "token"),
        ({"config": TOKEN}, 400, "config"),
        ({"config": {"token": [TOKEN]}}, 400, "token"),
        ({"config": {"token": MASK}}, 400, "mask"),
        ({"config": {"token": TOKEN, "uri": URL}}, 400, "uri"),
        ({"config": {"token": TOKEN, "url": f"https://me:{TOKEN}@127.0.0.1"}}, 400, "url"),
        ({"config": {"token": f"{TOKEN}\0"}}, 400, "NUL"),
        ({"config": {"token": f"{TOKEN}\ud800"}}, 400, "surrogate"),
        ({"refresh_seconds": 4}, 400, "5 seconds"),
        ({"refresh_seconds": -1}, 400, "5 seconds"),
        ({"refresh_seconds": 2**40}, 400, "a year"),
        ({"projects": ["blog"]}, 404, "blog"),
        ({"projects": ["shop"], "grants": []}, 400, "different projects"),
        ({"grants": [{"project": "shop", "environment": "moon"}]}, 404, "moon"),
        ({"grants": [{"project": "shop", "environment": ""}]}, 400, "grants.0.environment"),
        ({"grants": [{"project": "shop", "paths": [" "]}]}, 400, "empty"),
        ({"grants": [{"project": "shop", "paths": ["a/../b"]}]}, 400, "slashes"),
        ({"grants": [{"project": "shop", "path.s": []}]}, 400, "paths"),
    ]:
        response = root.post("connectors/", json.dumps(good | change), content_type="application/json")
        refused(response, status, word)
        assert TOKEN not in response.text
    assert Connector.objects.count() == 1


def test_it_is_deleted_only_once_nothing_uses_it(root, manager, refused):
    refused(root.delete("connectors/store/"), 409, "connector_in_use", "managers: shop")

    assert root.delete("managers/shop/").status_code == 204
    assert root.delete("connectors/store/").status_code == 204
    assert root.get("connectors/store/").status_code == 404


def test_a_connector_that_a_projects_files_use_is_not_deleted(root, hosted, upload, refused):
    variable = {"name": "greeting", "type": "doppler", "project": "shop", "config": "prd", "secret": "GREETING"}
    upload(SHOP | template_files("web", variable))

    refused(root.delete("connectors/hosted/"), 409, "connector_in_use", "clusters: production, staging")


def test_withdrawing_a_grant_asks_for_a_plan(root, manager):
    before = Cluster.objects.get(name="staging").inputs_version

    assert root.patch("connectors/store/", {"projects": []}).json()["grants"] == []

    assert Cluster.objects.get(name="staging").inputs_version > before


def test_each_type_is_described_by_its_schema(api, viewer):
    types = api(viewer).get("secret-types/").json()

    schemas = {kind: {each["name"]: each["schema"] for each in types[kind]} for kind in types}
    assert schemas["connectors"]["doppler"]["properties"]["token"]["writeOnly"]
    assert "registry" in schemas["providers"]["docker"]["properties"]
    assert schemas["strategies"]["volume"]["required"] == ["mount_path"]


def test_a_type_whose_package_is_broken_is_not_listed(root, monkeypatch, refused):
    before = root.get("secret-types/").json()
    monkeypatch.setitem(CONNECTORS._found, "broken", EntryPoint("broken", "not_installed:Store", "pilotage.connectors"))

    assert root.get("secret-types/").json() == before
    refused(root.post("connectors/", {"name": "new", "type": "broken"}), 400, "Reinstall")
