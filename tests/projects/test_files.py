import pytest

from tests.support.projects import SHOP, tree_of

MANIFEST = "projects/shop/files/templates/web/app/objects.yaml"


def put(client, path, content):
    return client.put(path, content, content_type="application/octet-stream")


def test_files_are_listed_and_read_as_uploaded(api, operator, shop):
    listed = api(operator).get("projects/shop/files/").json()["results"]
    response = api(operator).get(MANIFEST)

    assert listed == [{"path": path, "size": len(content)} for path, content in tree_of(SHOP).items()]
    assert response.content.decode() == SHOP["templates/web/app/objects.yaml"]
    assert response["Content-Type"] == "application/octet-stream"


@pytest.mark.parametrize("content", [b"", b"\xff\x00\r\n"])
def test_a_file_is_saved_byte_for_byte_in_a_new_revision(api, operator, shop, content):
    client, path = api(operator), "projects/shop/files/docs/café.bin"

    assert put(client, path, content).json()["number"] == 2
    assert client.get(path).content == content
    assert client.get(f"{path}?revision=1").status_code == 404
    assert client.delete(path).status_code == 204
    assert client.get(path).status_code == 404


def test_an_edit_that_breaks_the_project_is_refused(api, operator, shop):
    saved = put(api(operator), "projects/shop/files/kustodian.yaml", b"kind: [")
    removed = api(operator).delete("projects/shop/files/templates/web/template.yaml")

    assert [each["file"] for each in saved.json()["problems"]] == ["kustodian.yaml"]
    assert removed.json()["code"] == "invalid_project"
    assert api(operator).get("projects/shop/").json()["revision"] == 1


@pytest.mark.parametrize("path", ["../outside", "kustodian.yaml/inside", "folder/"])
def test_a_path_must_name_a_file_in_the_project(api, operator, shop, path):
    assert put(api(operator), f"projects/shop/files/{path}", b"x").json()["code"] == "invalid_edit"
