from django.core.files.uploadedfile import SimpleUploadedFile

from apps.projects.models import Template, VersionEntry
from tests.support.projects import CONFIG_MAP, WEB, template_files

REDIS = {"name": "redis_version", "default": "7.2", "constraint": "^7", "registry": {"image": "redis"}}


def variables(response):
    return {each["name"]: each["default"] for each in response.json()["variables"]}


def test_an_empty_project_is_built_up_to_a_pending_cluster(api, admin):
    client = api(admin)
    client.post("projects/", {"name": "new"})

    body = {"name": "web.v1", "manifests": CONFIG_MAP, "namespace": "shop", "defaults": {"greeting": 5}}
    created = client.post("projects/new/templates/", body)
    client.post("clusters/", {"project": "new", "name": "edge.eu"})
    client.post("clusters/edge.eu/instances/", {"name": "web.v1"})

    assert (created.status_code, variables(created)) == (201, {"greeting": "5", "namespace": "shop"})
    assert client.get("clusters/edge.eu/").json()["pending"] is True
    history = [each["message"] for each in client.get("projects/new/revisions/").json()["results"]]
    assert history == ["Add the instance web.v1 on edge.eu", "Add the cluster edge.eu", "Add the template web.v1"]


def test_manifests_come_as_files_too(api, operator, shop):
    saved = b"\xef\xbb\xbf" + CONFIG_MAP.replace("\n", "\r\n").encode()
    other = CONFIG_MAP.replace("web", "other").replace("greeting}", "farewell}").encode()
    files = [SimpleUploadedFile("a.yaml", saved), SimpleUploadedFile("b.yaml", other)]

    body = {"name": "api", "files": files, "defaults.farewell": "bye"}
    response = api(operator).post("projects/shop/templates/", body, format="multipart")

    assert variables(response) == {"greeting": None, "farewell": "bye", "namespace": "default"}


def test_files_of_one_name_do_not_hide_each_other(api, operator, shop):
    files = [SimpleUploadedFile("a.yaml", CONFIG_MAP.encode()) for _ in range(2)]

    response = api(operator).post("projects/shop/templates/", {"name": "api", "files": files}, format="multipart")

    assert (response.status_code, list(response.json()["fields"])) == (400, ["files"])


def test_creating_never_replaces_and_putting_does(api, operator, shop):
    manifests = CONFIG_MAP + "  colour: ${colour:=blue}\n"

    assert api(operator).post("projects/shop/templates/", {"name": "web", "manifests": manifests}).status_code == 409
    assert variables(api(operator).put("projects/shop/templates/web/", {"manifests": manifests}))["colour"] == "blue"


def test_what_is_no_manifest_is_refused_with_its_line(api, operator, shop):
    response = api(operator).put("projects/shop/templates/api/", {"manifests": "just: text"})

    assert (response.status_code, response.json()["code"]) == (400, "invalid_edit")
    assert "line 1" in response.json()["message"]


def test_a_template_is_removed_once_nothing_uses_it(api, operator, shop):
    client = api(operator)
    refused = client.delete("projects/shop/templates/web/")
    for cluster in ("staging", "production"):
        client.delete(f"clusters/{cluster}/instances/web/")

    assert refused.status_code == 400
    assert "web on staging" in refused.json()["message"]
    assert client.delete("projects/shop/templates/web/").status_code == 204
    assert client.get("templates/").json()["results"] == []


def test_version_entries_of_both_eras_are_indexed(api, viewer, upload):
    chart = {"name": "chart", "type": "helm", "default": "1.0", "helm": {"chart": "db", "oci": "oci://127.0.0.1/c/"}}
    upload(template_files("db", chart, versions=[REDIS]))

    entries = api(viewer).get("projects/shop/templates/db/").json()["version_entries"]

    assert [(each["name"], each["kind"], each["follows"], each["default"]) for each in entries] == [
        ("chart", "chart", "oci://127.0.0.1/c/db", "1.0"),
        ("redis_version", "image", "redis", "7.2"),
    ]


def test_rows_follow_the_files_and_keep_their_ids(upload):
    upload(WEB | template_files("db", versions=[REDIS]))
    template, entry = Template.objects.get(name="db"), VersionEntry.objects.get()

    upload(template_files("db", versions=[REDIS | {"default": "7.4"}]))

    assert list(Template.objects.all()) == [template]
    assert list(VersionEntry.objects.values_list("pk", "default")) == [(entry.pk, "7.4")]
