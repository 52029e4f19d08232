import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.activity.models import Event
from apps.base.models import Blob
from apps.clusters.models import Cluster, Environment, Instance
from apps.projects.models import Revision, Template
from pilotage.sources.archive import read_archive
from tests.support.projects import SHOP, STAGING, WEB, cluster_files, post_files, template_files, tree_of


def names(response):
    return [row["name"] for row in response.json()["results"]]


def everything():
    models = (Revision, Template, Cluster, Environment, Instance, Event)
    return [list(model.objects.values()) for model in models], Blob.objects.count()


def test_templates_and_clusters_are_there_when_the_upload_answers(api, admin):
    client = api(admin)
    assert client.post("projects/", {"name": "shop.v2"}).json()["revision"] is None

    response = post_files(client, "shop.v2", SHOP, message="First")

    assert response.status_code == 201
    assert response.json().items() >= {"number": 1, "message": "First", "author": "admin", "warnings": []}.items()
    assert client.get("projects/shop.v2/").json()["revision"] == 1
    assert names(client.get("projects/shop.v2/templates/")) == ["web"]
    assert names(client.get("clusters/")) == ["production", "staging"]
    states = {"project": "shop.v2", "pending": True, "drift": "unknown", "health": "unknown"}
    assert client.get("clusters/staging/").json().items() >= states.items()


def test_a_zip_is_the_same_revision_as_a_tar(api, admin, shop):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, data in tree_of(SHOP).items():
            archive.writestr(path, data)
    before = everything()

    body = {"archive": SimpleUploadedFile("shop.zip", content.getvalue())}
    response = api(admin).post("projects/shop/revisions/", body, format="multipart")

    assert (response.status_code, response.json()["number"]) == (201, 1)
    assert everything() == before


def test_earlier_content_returns_as_a_new_revision(api, admin, upload):
    for files in (SHOP, WEB | STAGING, SHOP):
        upload(files)

    third, second, first = api(admin).get("projects/shop/revisions/").json()["results"]

    assert [first["number"], second["number"], third["number"]] == [1, 2, 3]
    assert first["digest"] == third["digest"] != second["digest"]


def test_a_broken_project_is_refused_with_every_problem_and_changes_nothing(api, admin, shop):
    before = everything()

    response = post_files(api(admin), "shop", WEB | cluster_files("staging", "wbe") | cluster_files("new", "db"))

    assert (response.status_code, response.json()["code"]) == (400, "invalid_project")
    problems = response.json()["problems"]
    assert [each["file"] for each in problems] == ["clusters/new/cluster.yaml", "clusters/staging/cluster.yaml"]
    assert all(each.keys() == {"severity", "file", "line", "message"} for each in problems)
    assert everything() == before


def test_a_refusal_late_in_indexing_changes_nothing(api, admin, upload):
    upload(WEB | cluster_files("taken"), project="other")
    upload(SHOP)
    before = everything()

    response = post_files(api(admin), "shop", template_files("api") | cluster_files("taken", environment="new"))

    assert response.status_code == 409
    assert everything() == before


@pytest.mark.parametrize("content", [b"", b"not an archive", b"\x1f\x8b cut short"])
def test_what_is_no_archive_is_refused_with_a_problem(api, admin, shop, content):
    body = {"archive": SimpleUploadedFile("shop.tgz", content)}
    response = api(admin).post("projects/shop/revisions/", body, format="multipart")

    assert (response.status_code, response.json()["code"]) == (400, "invalid_archive")
    assert [each["file"] for each in response.json()["problems"]] == ["shop.tgz"]


@pytest.mark.parametrize("escape", [r"\0", r"\ud800"])
def test_text_that_no_database_can_hold_is_a_problem(api, admin, shop, escape):
    path = "clusters/staging/cluster.yaml"
    files = SHOP | {path: SHOP[path].replace("environment: test", f'description: "a{escape}b"')}

    response = post_files(api(admin), "shop", files)

    assert response.status_code == 400
    assert [each["file"] for each in response.json()["problems"]] == [path]


def test_warnings_are_kept_with_the_revision(api, admin, upload):
    upload(WEB | cluster_files("staging", {"name": "web", "values": {"greting": "hi"}}))

    (warning,) = api(admin).get("projects/shop/revisions/1/").json()["warnings"]

    assert (warning["severity"], warning["file"]) == ("warning", "clusters/staging/cluster.yaml")


def test_an_export_holds_the_very_files_and_is_audited(api, operator, upload):
    upload(SHOP)
    upload(WEB)

    current = api(operator).get("projects/shop/export/", headers={"Accept": "application/gzip"})
    first = api(operator).get("projects/shop/export/?revision=1")

    assert read_archive(io.BytesIO(current.content)) == tree_of(WEB)
    assert read_archive(io.BytesIO(first.content)) == tree_of(SHOP)
    assert first["Content-Disposition"] == 'attachment; filename="shop-1.tar.gz"'
    assert Event.objects.filter(verb="revision.exported", actor=operator).count() == 2
