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

    assert answer.json() == {"added": ["TOKEN", "LATER"]}
    assert stored() == {mapped(root)["TOKEN"][1]: "marker0 $HOME é"}
    assert "marker0" not in root.get("activity/").text + root.get("managers/export/").text


def test_a_later_file_replaces_only_the_values_of_its_own_manager(root, manager):
    root.post(BULK, {"connector": "store", "dotenv": "TOKEN=first"})
    moved = {"name": "moved", "project": None, "environment": "test"}
    root.put("managers/shop/", root.get("managers/shop/").json() | moved)
    root.post("managers/", {"name": "shop", "cluster": "staging"})

    root.post("managers/moved/bulk/", {"connector": "store", "dotenv": "TOKEN=second"})
    root.post(BULK, {"connector": "store", "dotenv": "TOKEN=third"})

    assert list(stored().values()) == ["second", "third"]


def test_another_store_gets_only_the_names(root, manager, connect):
    connect("outside", type="env")

    assert root.post(BULK, {"connector": "outside", "dotenv": DOTENV}).json() == {"added": ["TOKEN", "LATER"]}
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
        ({"dotenv": DOTENV, "connector": "narrow"}, 403, "not granted"),
        ({"path": "empty"}, 400, "no secret"),
    ]:
        response = shop_admin.post(BULK, {"connector": "store", **body})
        refused(response, status, word)
        assert "marker0" not in response.text
    assert (stored(), Manager.objects.get().secrets.count()) == ({}, 1)
