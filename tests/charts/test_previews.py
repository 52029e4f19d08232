"""What a plan shows of the charts behind Flux's HelmReleases, on Flux's real CRDs."""

import json

import pytest

from pilotage.charts import helm_release
from pilotage.plan import chart_previews
from pilotage.secrets.masking import MASK
from tests.support.access import manifest
from tests.support.charts import config_map, helm, packed, secret
from tests.support.flux import install_definitions
from tests.support.plans import App, config, deployment

OLD = {
    "web.yaml": deployment(image="app:{{ .Chart.Version }}"),
    "settings.yaml": config_map(values="toJson .Values", token="randAlphaNum 20"),
    "keys.yaml": secret(password="randAlphaNum 20"),
    "old.yaml": config("old"),
}
NEW = OLD | {"old.yaml": config("new")}


def release(version=None, name="web", **spec):
    if "chartRef" not in spec:
        source = {"kind": "HelmRepository", "name": "charts"}
        spec["chart"] = {"spec": {"chart": "app", "version": version, "sourceRef": source}}
    return manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "", name, spec={"interval": "1h", **spec})


def source(kind, url, **spec):
    return manifest("source.toolkit.fluxcd.io/v1", kind, "", "charts", spec={"interval": "1h", "url": url, **spec})


@pytest.fixture
def plan(site, repository):
    install_definitions(site.lab)
    repository.add(OLD)
    repository.add(NEW, "1.1.0")

    def plan(*objects, **settings):
        return site.publish(web=App(source("HelmRepository", repository.url), *objects, wait=False, **settings)).plan()

    return plan


def edits(preview):
    return {
        f"{each['action']} {each['name']}": [
            " ".join(line.split())
            for line in each["diff"].splitlines()
            if line[0] in "+-" and each["action"] == "update"
        ]
        for each in preview["objects"]
    }


def test_a_bump_shows_the_chart_s_own_changes(site, plan):
    (installed,) = plan(release("1.0.0")).apply().change("HelmRelease web")["previews"]
    assert list(edits(installed)) == ["create old", "create settings", "create keys", "create web"]

    bump = plan(release("1.1.0"))

    change = bump.change("HelmRelease web")
    (preview,) = change["previews"]
    assert (preview["old_version"], preview["new_version"], preview["problem"]) == ("1.0.0", "1.1.0", "")
    assert edits(preview) == {
        "delete old": [],
        "update web": ["- - image: app:1.0.0", "+ - image: app:1.1.0"],
        "create new": [],
    }
    assert bump.apply().actions == {"HelmRelease web": "update"}
    assert site.live(deployment()) is None
    (removed,) = plan().change("HelmRelease web")["previews"]
    assert {each["action"] for each in removed["objects"]} == {"delete"}


def test_a_range_starts_from_what_flux_runs(site, plan):
    plan(release("1.x")).apply()
    run = dict.fromkeys(("chartName", "configDigest", "digest", "name", "namespace", "status"), "a") | {"version": 1}
    run |= dict.fromkeys(("firstDeployed", "lastDeployed"), "2026-01-01T00:00:00Z")
    status = json.dumps({"status": {"history": [run | {"chartVersion": "1.0.0"}]}})
    site.kubectl("patch", "helmrelease/web", "--subresource=status", "--type=merge", f"--patch={status}")

    same, wider = (
        plan(each).change("HelmRelease web")["previews"][0]
        for each in (release("1.x", values={"a": 1}), release(">=1"))
    )

    assert (same["old_version"], same["new_version"], list(edits(same))) == ("1.0.0", "1.0.0", ["update settings"])
    assert (wider["old_version"], wider["new_version"]) == ("1.0.0", "1.1.0")


def test_a_bump_of_an_oci_repository_previews_its_release(plan, registry, tmp_path):
    address = f"oci://{registry.new_image()}"
    for version, files in (("1.0.0", OLD), ("1.1.0", NEW)):
        (tmp_path / "app.tgz").write_bytes(packed(files, version))
        helm(tmp_path, "push", "app.tgz", address, "--plain-http")
    web = release(chartRef={"kind": "OCIRepository", "name": "charts"})
    plan(web, source("OCIRepository", f"{address}/app", ref={"tag": "1.0.0"})).apply()

    (change,) = plan(web, source("OCIRepository", f"{address}/app", ref={"semver": "1.x"})).changes

    assert change["kind"] == "OCIRepository"
    assert list(edits(change["previews"][0])) == ["delete old", "update web", "create new"]


def test_no_secret_is_in_a_preview(plan):
    sources = [{"kind": "ConfigMap", "name": "values"}, {"kind": "Secret", "name": "more"}]
    web = release("1.0.0", values={"inline": "${password}"}, valuesFrom=sources)
    variables = {"password": {"default": "marker-71c2", "sensitive": True}}

    def values(size):
        return config("values", **{"values.yaml": f"size: {size}\nkey: ${{password}}\n"})

    plan(web, values(1), variables=variables).apply()

    (preview,) = plan(web, values(2), variables=variables).change("ConfigMap values")["previews"]

    assert edits(preview)["update settings"][1] == f'+ values: \'{{"inline":"{MASK}","key":"masked","size":2}}\''
    assert preview["left_out"][0].startswith("the values in Secret")
    assert "marker" not in str(preview)


def test_a_secret_that_flux_put_in_the_cluster_is_masked_too(site, plan, repository):
    sources = [{"kind": "ConfigMap", "name": "values"}]
    live = config("values", **{"values.yaml": "key: marker-71c2\n"})
    site.kubectl_apply(source("HelmRepository", repository.url), release("1.0.0", valuesFrom=sources), live)
    values = config("values", **{"values.yaml": "key: ${password}\n"})
    variables = {"password": {"default": "marker-71c2", "sensitive": True}}

    first = plan(release("1.0.0", values={"a": 1}, valuesFrom=sources), values, variables=variables)

    assert '"key":"masked"' in str(edits(first.change("HelmRelease web")["previews"][0]))
    assert "marker" not in str(first.changes)


def test_a_chart_that_cannot_be_previewed_holds_nothing_back(plan, monkeypatch):
    monkeypatch.setattr(chart_previews, "MOST_RELEASES", 1)

    made = plan(release("9.0.0", "a"), release("1.0.0", "b")).apply()

    assert "There is no version '9.0.0'" in made.change("HelmRelease a")["previews"][0]["problem"]
    assert "at most 1 charts" in made.change("HelmRelease b")["previews"][0]["problem"]


def test_the_page_marks_it_as_a_preview(plan, client, admin):
    plan(release("1.0.0")).apply()
    client.force_login(admin)

    page = client.get(f"/plans/{plan(release('1.1.0'))['id']}/").text

    assert ">Preview</span>" in page
    assert "Flux, not this plan, will write these 3 objects" in page


def test_values_are_laid_as_flux_lays_them():
    data = {"values.yaml": "a: {from: map}\nb: 1", "port": "80"}
    sources = [
        {"kind": "ConfigMap", "name": "values", "valuesKey": "port", "targetPath": r"a.x\.y"},
        {"kind": "ConfigMap", "name": "values"},
        {"kind": "ConfigMap", "name": "values", "valuesKey": "absent", "optional": True},
        {"kind": "Secret", "name": "keys", "targetPath": "password"},
    ]

    values = helm_release.values_of(release(values={"b": 2}, valuesFrom=sources), lambda _: {"data": data})

    assert values == {"a": {"from": "map", "x.y": 80}, "b": 2, "password": MASK}


def test_the_release_is_named_as_flux_names_it():
    names = [helm_release.name_of(release(**spec)) for spec in ({}, {"targetNamespace": "shop"}, {"releaseName": "a"})]
    assert names == ["web", "shop-web", "a"]
    assert len(helm_release.name_of(release(name="a" * 60))) == 53
