"""A real API server with Flux's CRDs takes an export, and the HelmRelease in it, under strict validation."""

import pytest

from pilotage import kyaml
from tests.flux.exporting import as_stored, built_by_flux, cluster, export, oci_in, pull, rendered, run, specs, write
from tests.support.charts import Repository, config_map, helm, packed
from tests.support.flux import install_definitions
from tests.support.projects import template_files

pytestmark = pytest.mark.slow


@pytest.fixture
def check(lab):
    install_definitions(lab)
    return lambda text: lab.kubectl("create", "--dry-run=server", "--validate=strict", "--filename=-", stdin=text)


def test_it_takes_every_field(tmp_path, registry, check):
    widget = {"api_version": "example.com/v1", "kind": "Widget"}
    files = template_files(
        "web",
        {"name": "greeting", "default": "x", "sensitive": True},
        namespace={"default": "not-yet-there"},
        components=["../extra"],
        images=[{"name": "a", "new_name": "b", "digest": f"sha256:{'0' * 64}"}],
        patches=[{"patch": "[{op: add, path: /a, value: b}]", "target": {"label_selector": "a=b"}}],
        common_metadata={"labels": {"a": "b"}},
        depends_on=[{"raw": {"name": "crds", "namespace": "platform"}}],
        timeout=".5h",
        retry_interval="1500us",
        health_checks=[{"kind": "Deployment", "name": "elsewhere"}],
        health_check_exprs=[widget | {"failed": "status.a", "namespace": "a"}, widget | {"failed": "status.b"}],
    )
    files["templates/web/extra/kustomization.yaml"] = "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component}"
    defaults = {"flux_namespace": "default", "oci_registry_secret_name": "pull"}
    oci = oci_in(registry, insecure=True, provider="aws")
    result = export(write(tmp_path, files | cluster("web", oci=oci, defaults=defaults)))
    assert check(result.stdout).count("created") == 3
    spec = specs(result.stdout)["web-app"]
    assert {"components", "images", "commonMetadata", "targetNamespace", "dependsOn", "healthChecks"} < spec.keys()
    assert spec["healthCheckExprs"] == [
        {"apiVersion": "example.com/v1", "kind": "Widget", "current": "true", "failed": "(status.a) || (status.b)"}
    ]
    for words in (
        "not wait for Deployment elsewhere",
        "in every namespace",
        "counts as healthy",
        "Secret default/pull",
    ):
        assert words in result.stderr
    with pytest.raises(AssertionError, match=r'unknown field "spec\.customHealthChecks"'):
        check(result.stdout.replace("healthCheckExprs", "customHealthChecks"))


@pytest.mark.corpus
def test_it_takes_the_probe_of_all_features(corpus, check):
    stream = export(corpus / "kustodian/probe-all-features/project").stdout
    objects = kyaml.load_all(stream.replace("namespace: gitops", "namespace: default"))
    assert check(kyaml.dump_all(each for each in objects if each["kind"] != "Namespace")).count("created") == 5


def test_a_chart_is_a_helm_release_that_gives_the_same_objects(tmp_path, registry, check):
    chart = {"settings.yaml": config_map(release=".Release.Name", tag=".Values.tag", script=".Values.script")}
    values = "tag: ${tag}\nscript: echo ${HOME} $$\ntoken: x-${token}\ndropped: null\n"
    variables = [{"name": "tag", "default": "1"}, {"name": "token", "default": "hunter2", "sensitive": True}]
    with Repository() as repository:
        repository.add(chart, "1.1.0")
        files = repository.template(values, *variables, substitute="declared", depends_on=["first/app"])
        files |= template_files("first", manifest="") | template_files("last", manifest="", depends_on=["shop/app"])
        shop = {"name": "shop", "template": "web", "values": {"tag": "1.10", "version": "1.1.0"}}
        scheduling = {"node_selector": {"a": "b"}, "resources": {"limits": {"cpu": "1"}}}
        settings = {"oci": oci_in(registry), "defaults": {"flux_namespace": "default"}, "scheduling": scheduling}
        folder = write(tmp_path / "project", files | cluster("first", shop, "last", **settings))
        expected = rendered(folder)
    run("publish", folder)
    result = export(folder)
    assert "differ" not in result.stderr
    assert "hunter2" not in result.output
    assert "shop/app: The `resources` and `containers` of its scheduling are left out" in result.stderr
    depends_on = {name: each.get("dependsOn") for name, each in specs(result.stdout).items()}
    assert depends_on == {"first-app": None, "shop-app": [{"name": "first-app"}], "last-app": [{"name": "shop-app"}]}

    built = built_by_flux(result.stdout, pull(result.stdout, tmp_path / "pulled"), {"token": "a: b"})
    assert check(kyaml.dump_all(built.values())).count("created") == 2
    release = built["HelmRelease default/shop-app"]["spec"]
    assert built["HelmRepository default/shop-app"]["spec"]["url"] == repository.url
    assert release["chart"]["spec"] == {
        "chart": "app",
        "version": "1.1.0",
        "sourceRef": {"kind": "HelmRepository", "name": "shop-app"},
    }
    assert release["values"] == {"tag": "1.10", "script": "echo ${HOME} $$", "token": "x-a: b", "dropped": None}
    patches = [each["patch"] for each in release["postRenderers"][0]["kustomize"]["patches"]]
    assert ["resource-policy: keep" in each for each in patches] == [True] * 3 + [False] * 5
    (tmp_path / "app.tgz").write_bytes(packed(chart, "1.1.0"))
    (tmp_path / "values.yaml").write_text(kyaml.dump(release["values"]))
    [made] = kyaml.load_all(helm(tmp_path, "template", release["releaseName"], "app.tgz", "--values=values.yaml"))
    assert as_stored(made)["data"] == expected[f"ConfigMap {release['targetNamespace']}/settings"]["data"]
