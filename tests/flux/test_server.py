"""The export by the API and on the cluster's page."""

import io
import tarfile

import pytest

from apps.accounts.models import Role
from apps.clusters.models import Environment
from apps.exports import actions
from pilotage import kyaml
from pilotage.render import kustomize
from tests.flux.exporting import ELSEWHERE, cluster, specs
from tests.support.people import make_user
from tests.support.projects import CONFIG_MAP, template_files

pytestmark = pytest.mark.slow

WORKLOAD = """\
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: a}]}}}
"""
MANIFEST = CONFIG_MAP + "  password: ${password}\n" + WORKLOAD


def files(greeting="hello", **spec):
    variables = {"name": "greeting", "default": greeting}, {"name": "password", "default": "hunter1", "sensitive": True}
    return template_files("web", *variables, manifest=MANIFEST) | cluster("web", **({"oci": ELSEWHERE} | spec))


def substitute(client):
    return specs(client.get("clusters/prod/flux/stream/").text)["web-app"]["postBuild"]["substitute"]


def test_it_counts_overrides_and_pins_and_shows_no_secret(upload, api, admin, viewer, client):
    upload(files(flux={"controllers": {"concurrent": 2}}))
    assert api(admin).put("clusters/prod/pin/", {"revision": 1}).status_code == 200
    upload(files("newer"))
    assert substitute(api(viewer))["greeting"] == "hello"
    for name, value in {"greeting": "<b>hi</b>", "password": "hunter2"}.items():
        assert api(admin).put(f"clusters/prod/instances/web/overrides/{name}/", {"value": value}).status_code < 300
    assert substitute(api(viewer)) == {"greeting": "<b>hi</b>", "namespace": "default"}

    summary = api(viewer).get("clusters/prod/flux/?tag=v2")
    data = summary.json()
    assert data["objects"] == kyaml.load_all(api(viewer).get("clusters/prod/flux/stream/?tag=v2").text)
    assert (data["objects"][0]["spec"]["ref"], len(data["controller_patches"])) == ({"tag": "v2"}, 3)
    key = {"name": "password", "holds": "the sensitive value of this variable"}
    assert data["secrets"] == [{"namespace": "flux-system", "name": "web-app-values", "keys": [key]}]

    client.force_login(viewer)
    page, archive = client.get("/clusters/prod/export/"), client.get("/clusters/prod/export/archive/")
    assert archive.content == api(viewer).get("clusters/prod/flux/archive/").content
    with tarfile.open(fileobj=io.BytesIO(archive.content)) as packed:
        texts = {each.name: packed.extractfile(each).read().decode() for each in packed}
    assert specs(texts["flux/templates/web/web-app.yaml"]) == specs(client.get("/clusters/prod/export/stream/").text)
    for words in ("to which the cluster is pinned", "web-app-values", "&lt;b&gt;hi", "publish shop --cluster prod"):
        assert words in page.text
    assert "--cluster prod --tag v2" in client.get("/clusters/prod/export/?tag=v2").text
    assert "hunter" not in summary.text + page.text + "".join(texts.values())


def test_a_late_request_stops_and_the_next_goes_on_from_the_stored_builds(upload, api, viewer, client, monkeypatch):
    greeting = {"name": "greeting", "default": "1.10"}
    both = template_files("a", greeting, manifest=CONFIG_MAP + "  a: late\n") | template_files("b", manifest=WORKLOAD)
    upload(both | cluster("a", "b", oci=ELSEWHERE))
    built, build = [], kustomize.build
    monkeypatch.setattr(kustomize, "build", lambda source: built.append(source.digest) or build(source))
    monkeypatch.setattr(actions, "BUILD_SECONDS", 0)
    late = api(viewer).get("clusters/prod/flux/")
    assert (late.status_code, late.json()["code"], len(built)) == (503, "export_unfinished", 1)
    client.force_login(viewer)
    page = client.get("/clusters/prod/export/").text
    assert "The export is being built" in page
    assert 'hx-trigger="every 2s"' in page
    assert [api(viewer).get("clusters/prod/flux/").status_code for _ in range(3)] == [503, 200, 200]
    assert len(built) == len(set(built)) == 4


def test_it_lists_mapped_secrets_and_injections(upload, api, admin, client):
    upload(files())
    connector = {"name": "doppler", "type": "doppler", "config": {"token": "hunter3"}, "projects": ["shop"]}
    assert api(admin).post("connectors/", connector).status_code == 201
    manager = {
        "name": "shop",
        "project": "shop",
        "providers": [{"name": "keys", "secret_name": "keys", "namespace": "default"}],
        "secrets": [{"name": "TOKEN", "connector": "doppler", "path": "shop/prd"}],
        "injections": [{"secret": "TOKEN", "instance": "web", "strategy": "env"}],
    }
    response = api(admin).post("managers/", manager)
    assert response.status_code == 201, response.json()
    data = api(admin).get("clusters/prod/flux/").json()
    assert [(each["feature"], each["subject"]) for each in data["limits"]] == [
        ("secrets", "secret.default.keys"),
        ("injections", "web"),
    ]
    assert "dependsOn" not in data["objects"][1]["spec"]
    client.force_login(admin)
    assert "Flux does not inject the Secret keys" in client.get("/clusters/prod/export/").text


def test_it_says_why_it_cannot_export_and_hides_other_environments(upload, api, viewer, client):
    upload(files(oci=None))
    refusal = api(viewer).get("clusters/prod/flux/archive/")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "not_exportable")
    assert api(viewer).get("clusters/prod/flux/?tag=a/b").status_code == 400
    client.force_login(viewer)
    assert "has neither" in client.get("/clusters/prod/export/stream/", follow=True).text
    stranger = make_user("stranger", Role.VIEWER, environment=Environment.objects.create(name="other"))
    client.force_login(stranger)
    assert (
        api(stranger).get("clusters/prod/flux/").status_code == client.get("/clusters/prod/export/").status_code == 404
    )
