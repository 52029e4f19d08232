import base64

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.secrets.models import Manager, StoredValue

BULK = "managers/shop/bulk/"
DOTENV = "# Shop\nexport TOKEN='marker0 $HOME é'\nDB_PASSWORD=marker0db\nLATER=\n"


def stored():
    return {each.name: base64.b64decode(each.value).decode() for each in StoredValue.objects.all()}


def mapped(client):
    secrets = client.get("managers/shop/").json()["secrets"]
    return {each["name"]: (each["connector"], each["path"], each["key"]) for each in secrets}


@pytest.fixture
def hosted(manager, connect, doppler):
    doppler.secrets["shop/prd"] = dict.fromkeys(["A", "B", "DB_PASSWORD"], "marker0")
    doppler.secrets["blog/prd"] = {"PRIVATE": "marker0"}
    connect("hosted", type="doppler", config=doppler.config, grants=[{"project": "shop", "paths": ["shop"]}])


def test_a_stores_path_is_mapped_and_what_is_mapped_is_left_alone(shop_admin, hosted):
    shop_admin.put("managers/shop/secrets/RENAMED/", {"connector": "hosted", "path": "shop/prd", "key": "B"})
    before = mapped(shop_admin)

    answers = [shop_admin.post(BULK, {"connector": "hosted", "path": "shop/prd"}).json() for _ in range(2)]

    assert answers == [{"added": ["A"]}, {"added": []}]
    assert mapped(shop_admin) == before | {"A": ("hosted", "shop/prd", "A")}


def test_a_path_that_is_not_granted_is_not_even_listed(shop_admin, hosted, doppler, refused):
    refused(shop_admin.post(BULK, {"connector": "hosted", "path": "blog/prd"}), 403, "not granted")

    assert not doppler.requests


def test_chosen_addresses_are_named_after_their_key_or_path(root, manager, refused):
    addresses = [{"path": "shop/api token"}, {"path": "shop/mail", "key": "user"}]

    assert root.post(BULK, {"connector": "store", "addresses": addresses}).json() == {"added": ["api_token", "user"]}
    clash = [{"path": "a/name"}, {"path": "b/name"}]
    refused(root.post(BULK, {"connector": "store", "addresses": clash}), 400, "a/name and b/name")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_built_in_store_keeps_the_values_of_a_dotenv_file(root, shop_admin, manager, encoding):
    file = SimpleUploadedFile(".env", DOTENV.replace("\n", "\r\n").encode(encoding))

    answer = shop_admin.post(BULK, {"connector": "store", "file": file}, format="multipart")

    paths = {"TOKEN": "shop/TOKEN", "DB_PASSWORD": "DB_PASSWORD"}
    assert answer.json() == {"added": ["TOKEN", "LATER"], "stored": paths}
    assert stored() == {"shop/TOKEN": "marker0 $HOME é", "DB_PASSWORD": "marker0db"}
    assert mapped(root)["TOKEN"] == ("store", "shop/TOKEN", "")
    assert "marker0" not in root.get("activity/").text + root.get("managers/export/").text


def test_a_later_file_replaces_only_the_values_of_its_own_manager(root, manager):
    root.post(BULK, {"connector": "store", "dotenv": "TOKEN=first"})
    moved = {"name": "moved", "project": None, "environment": "test"}
    root.put("managers/shop/", root.get("managers/shop/").json() | moved)
    root.post("managers/", {"name": "shop", "cluster": "staging"})

    root.post("managers/moved/bulk/", {"connector": "store", "dotenv": "TOKEN=second"})
    root.post(BULK, {"connector": "store", "dotenv": "TOKEN=third"})

    assert stored() == {"shop/TOKEN": "second", "shop/clusters/staging/TOKEN": "third"}


@pytest.mark.parametrize(
    ("scope", "folder"),
    [({"project": "shop"}, "shop/environments/test"), ({}, "environments/test")],
)
def test_a_file_replaces_the_values_of_a_manager_that_was_exported_and_imported(root, manager, scope, folder):
    root.post("managers/", {"name": "test", "environment": "test", **scope})
    root.post("managers/test/bulk/", {"connector": "store", "dotenv": "A=first"})
    exported = root.get("managers/export/?name=test").text
    root.delete("managers/test/")
    root.post("managers/import/", exported, content_type="application/yaml")

    answer = root.post("managers/test/bulk/", {"connector": "store", "dotenv": "A=second"})

    assert answer.json() == {"added": [], "stored": {"A": f"{folder}/A"}}
    assert stored() == {f"{folder}/A": "second"}


def test_a_value_that_cannot_go_where_its_secret_reads_is_refused_by_name(root, shop_admin, hosted, refused):
    for name, fields in {
        "HOSTED": {"connector": "hosted", "path": "shop/prd"},
        "WITHDRAWN": {"path": "old/value"},
        "ONE": {"path": "shop/both"},
        "TWO": {"path": "shop/both"},
    }.items():
        assert root.put(f"managers/shop/secrets/{name}/", fields).status_code == 200
    root.patch("connectors/store/", {"grants": [{"project": "shop", "paths": ["shop"]}]})
    root.post("managers/", {"name": "other", "cluster": "staging", "secrets": [{"name": "B", "path": "shop/TAKEN"}]})

    for lines, status, words in [
        ("HOSTED=1", 409, "HOSTED"),
        ("WITHDRAWN=1", 403, "WITHDRAWN"),
        ("ONE=1\nTWO=2", 400, "ONE and TWO"),
        ("TAKEN=1", 409, "TAKEN"),
    ]:
        refused(shop_admin.post(BULK, {"connector": "store", "dotenv": f"NEW=1\n{lines}"}), status, words)
    assert (stored(), "NEW" in mapped(root)) == ({}, False)
    assert shop_admin.post(BULK, {"connector": "store", "dotenv": "HOSTED=\nONE=1\nTWO=1"}).status_code == 200


def test_an_environments_admin_replaces_no_value_that_another_environment_reads(root, manager, in_test, refused):
    client, secrets = in_test("admin"), [{"name": "SHARED", "path": "DB_PASSWORD"}, {"name": "OWN"}]
    assert client.post("managers/", {"name": "staging", "cluster": "staging", "secrets": secrets}).status_code == 201

    refused(client.post("managers/staging/bulk/", {"connector": "store", "dotenv": "SHARED=1"}), 403, "SHARED")
    client.post("managers/staging/bulk/", {"connector": "store", "dotenv": "OWN=1"})

    assert stored() == {"OWN": "1"}


def test_another_store_gets_only_the_names(root, manager, connect):
    connect("outside", type="env")

    answer = root.post(BULK, {"connector": "outside", "dotenv": DOTENV})

    assert answer.json() == {"added": ["TOKEN", "LATER"], "stored": {}}
    assert (mapped(root)["TOKEN"], stored()) == (("outside", "", ""), {})


def test_a_refusal_stores_nothing_and_quotes_no_value(root, shop_admin, manager, connect, refused):
    connect("narrow", grants=[{"project": "shop", "paths": ["elsewhere"]}])
    for body, status, word in [
        ({}, 400, "Give one of"),
        ({"dotenv": DOTENV, "path": ""}, 400, "Give one of"),
        ({"dotenv": "# Nothing"}, 400, "no variable"),
        ({"dotenv": "A=1\nB='marker0"}, 400, "Line 2"),
        ({"dotenv": f"{'A' * 250}=marker0"}, 400, "253"),
        ({"dotenv": "".join(f"A{number}=1\n" for number in range(2001))}, 400, "2000"),
        ({"dotenv": DOTENV, "provider": "none"}, 400, "`none`"),
        ({"dotenv": "TOKEN=marker0", "connector": "narrow"}, 403, "not granted"),
        ({"path": "empty"}, 400, "no secret"),
    ]:
        response = shop_admin.post(BULK, {"connector": "store", **body})
        refused(response, status, word)
        assert "marker0" not in response.text
    assert (stored(), Manager.objects.get().secrets.count()) == ({}, 1)
