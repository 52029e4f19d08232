import base64

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.secrets.models import Manager, StoredValue

BULK = "managers/shop/bulk/"
DOTENV = "# Shop\nexport TOKEN='marker0 $HOME é'\nDB_PASSWORD=marker0db\nLATER=\n"


def stored():
    return {each.name: base64.b64decode(each.value).decode() for each in StoredValue.objects.all()}


def said(answer):
    return {name: part for name, part in answer.json().items() if part}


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

    assert answers == [{"added": ["A"], "overriding": []}, {"added": [], "overriding": []}]
    assert mapped(shop_admin) == before | {"A": ("hosted", "shop/prd", "A")}


def test_a_path_that_is_not_granted_is_not_even_listed(shop_admin, hosted, doppler, refused):
    refused(shop_admin.post(BULK, {"connector": "hosted", "path": "blog/prd"}), 403, "not granted")

    assert not doppler.requests


def test_chosen_addresses_are_named_after_their_key_or_path(root, manager, refused):
    addresses = [{"path": "shop/api token"}, {"path": "shop/mail", "key": "user"}]

    assert root.post(BULK, {"connector": "store", "addresses": addresses}).json()["added"] == ["api_token", "user"]
    clash = [{"path": "a/name"}, {"path": "b/name"}]
    refused(root.post(BULK, {"connector": "store", "addresses": clash}), 400, "a/name and b/name")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_built_in_store_keeps_the_values_of_a_dotenv_file(root, shop_admin, manager, encoding):
    file = SimpleUploadedFile(".env", DOTENV.replace("\n", "\r\n").encode(encoding))

    answer = shop_admin.post(BULK, {"connector": "store", "file": file}, format="multipart")

    paths = {"TOKEN": "shop/TOKEN", "DB_PASSWORD": "DB_PASSWORD"}
    assert said(answer) == {"added": ["TOKEN"], "blank": ["LATER"], "stored": paths}
    assert "LATER" not in mapped(root)
    assert stored() == {"shop/TOKEN": "marker0 $HOME é", "DB_PASSWORD": "marker0db"}
    assert mapped(root)["TOKEN"] == ("store", "shop/TOKEN", "")
    assert "marker0" not in root.get("activity/").text + root.get("managers/export/").text


def test_a_later_file_replaces_only_the_values_of_its_own_manager(root, manager):
    root.post(BULK, {"connector": "store", "dotenv": "TOKEN=first"})
    moved = {"name": "moved", "project": None, "environment": "test"}
    root.put("managers/shop/", root.get("managers/shop/").json() | moved)
    root.post("managers/", {"name": "shop", "cluster": "staging"})

    root.post("managers/moved/bulk/", {"connector": "store", "dotenv": "TOKEN=second", "replace": True})
    root.post(BULK, {"connector": "store", "dotenv": "TOKEN=third", "replace": True})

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

    answer = root.post("managers/test/bulk/", {"connector": "store", "dotenv": "A=second", "replace": True})

    assert said(answer) == {"replaced": {"A": f"{folder}/A"}}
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

    assert said(answer) == {"added": ["TOKEN", "LATER"]}
    assert (mapped(root)["TOKEN"], stored()) == (("outside", "", ""), {})


def test_a_refusal_stores_nothing_and_quotes_no_value(root, shop_admin, manager, connect, refused):
    connect("narrow", grants=[{"project": "shop", "paths": ["elsewhere"]}])
    for body, status, word in [
        ({}, 400, "Give one of"),
        ({"dotenv": DOTENV, "path": ""}, 400, "Give one of"),
        ({"dotenv": "# Nothing"}, 400, "no variable"),
        ({"dotenv": "A=1\nB='marker0"}, 400, "Line 2"),
        ({"dotenv": "TOK=first\nmarker0=="}, 400, "Line 2 of the .env file looks like the end of a wrapped"),
        ({"dotenv": "A=1\nTOK=first\r\nmarker0="}, 400, "Line 3 of"),
        ({"dotenv": f"tok={'a' * 64}\nQUI="}, 400, "Line 2 of"),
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


def test_a_stored_value_is_kept_unless_it_is_to_be_replaced(root, manager):
    for name in ("DB_PASSWORD", "shop/LEFT"):
        root.put(f"connectors/store/values/{name}/", {"value": "old"})
    body = {"connector": "store", "dotenv": "DB_PASSWORD=new\nLEFT=new\nA=new"}
    old = {"DB_PASSWORD": "DB_PASSWORD", "LEFT": "shop/LEFT"}

    assert said(root.post(BULK, body)) == {"added": ["LEFT", "A"], "stored": {"A": "shop/A"}, "kept": old}
    assert stored() == {"DB_PASSWORD": "old", "shop/LEFT": "old", "shop/A": "new"}
    assert said(root.post(BULK, body | {"replace": True})) == {"replaced": old | {"A": "shop/A"}}
    assert set(stored().values()) == {"new"}


@pytest.mark.parametrize("lines", ["DEBUG=true\nDSN=", "debug=true\ndsn=", "A=b\n\nlater=", "A=b\nlater=''", "A=\nB="])
def test_a_blank_is_not_taken_for_the_end_of_a_wrapped_value(root, manager, lines):
    assert root.post(BULK, {"connector": "store", "dotenv": lines}).json()["blank"]


def test_a_name_that_a_lower_manager_has_is_overridden_in_its_provider(root, hosted):
    root.post("managers/", {"name": "own", "cluster": "staging", "providers": [{"name": "x", "secret_name": "x"}]})

    answer = root.post("managers/own/bulk/", {"connector": "hosted", "path": "shop/prd", "provider": "x"})

    assert answer.json() == {"added": ["A", "B", "DB_PASSWORD"], "overriding": ["DB_PASSWORD"]}
    keys = {each["name"]: each["keys"] for each in root.get("managers/own/preview/").json()["results"]}
    assert keys == {"app": ["DB_PASSWORD"], "x": ["A", "B"]}


def test_a_file_is_refused_for_a_store_that_needs_a_path(root, manager, connect, refused):
    connect("vault", type="vault", config={"url": "https://vault.example.com", "token": "t"})

    refused(root.post(BULK, {"connector": "vault", "dotenv": DOTENV}), 400, "vault needs a path")
    assert list(mapped(root)) == ["DB_PASSWORD"]


def test_an_override_keeps_the_connector_that_is_named_below(root, hosted, refused):
    root.put("managers/shop/secrets/A/", {"connector": "hosted", "path": "shop/prd"})
    root.post("managers/", {"name": "own", "cluster": "staging", "secrets": [{"name": "A", "path": "shop/stg"}]})

    assert root.get("managers/own/preview/").json()["results"][0]["sources"]["A"] == "hosted:shop/stg#A"
    refused(root.post("managers/own/bulk/", {"connector": "store", "dotenv": "A=1"}), 409, "not mapped to a value")
