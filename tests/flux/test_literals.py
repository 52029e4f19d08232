"""What is written for a Secret or a chart stays out of an export, however it is written."""

import json

import pytest

from pilotage.flux.artifact import artifact_files
from pilotage.project.loading import load_project
from pilotage.render.cache import MemoryCache
from tests.flux.exporting import ELSEWHERE, built_by_flux, cluster, export, oci_in, pull, run, specs, write
from tests.support.projects import document, template_files, tree_of

pytestmark = pytest.mark.slow

MARKER = "aHVudGVyMi1t"
GIT = {"owner": "acme", "repository": "fleet"}
PASSWORD = {"name": "password", "sensitive": True, "default": "x"}
OBJECTS = """\
{apiVersion: v1, kind: Secret, metadata: {name: p, labels: {a: b}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}}
---
{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: e}}
"""
ADD = [{"op": "add", "path": "/data", "value": {"a": MARKER}}]


def thing(kind, name, api="v1", **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields}


def patch(content, **target):
    return {"patch": json.dumps(content)} | ({"target": target} if target else {})


def artifact(files):
    project = load_project(tree_of(files))
    return b"".join(artifact_files(project, project.cluster("prod"), MemoryCache()).values()).decode()


def chart(values, *variables):
    entry = {"name": "v", "default": "1.0.0", "helm": {"repository": "https://charts.example.com", "chart": "x"}}
    own = {"name": "app", "path": "app", "chart": {"entry": "v"}, "substitutions": list(variables)}
    template = document("Template", "web", {"versions": [entry], "kustomizations": [own]})
    return {"templates/web/template.yaml": template, "templates/web/app/values.yaml": values}


def test_no_text_beside_or_inside_a_variable_is_exported(tmp_path):
    texts = ["u:%s@h/${password}", "a: %s\nb: ${password}\n", "${password/x/%s}", "${password:=%s}"]
    secret = thing("Secret", "a", stringData={f"k{at}": text % MARKER for at, text in enumerate(texts)})
    files = template_files("web", PASSWORD, manifest=json.dumps(secret))
    assert MARKER not in export(write(tmp_path, files | cluster("web", git=GIT))).output
    files |= cluster("web", oci=ELSEWHERE)
    result = export(write(tmp_path, files))
    assert MARKER not in result.output + artifact(files)
    assert result.stderr.count("as its whole text with password filled in") == len(texts)


@pytest.mark.parametrize("source", [{"git": GIT}, {"oci": ELSEWHERE}])
@pytest.mark.parametrize(
    ("secret", "value"),
    [(thing("Secret", "a", stringData={"${v}": MARKER}), "1.10"), (thing("${v}", "a", data={"a": MARKER}), "Secret")],
)
def test_a_value_that_cannot_be_traced_is_refused(tmp_path, source, secret, value):
    files = template_files("web", {"name": "v", "default": value}, manifest=json.dumps(secret))
    result = export(write(tmp_path, files | cluster("web", **source)), status=1)
    assert " out." in result.stderr
    assert MARKER not in result.output


def test_a_default_that_the_instance_does_not_show_counts_as_sensitive(tmp_path):
    own = [{"name": name, "path": name, "substitutions": [{"name": "v", "default": name}]} for name in ("a", MARKER)]
    own[1]["name"] = own[1]["path"] = "b"
    files = {f"templates/web/{at}/s.yaml": json.dumps(thing("Secret", at, stringData={"a": "${v}"})) for at in "ab"}
    files["templates/web/template.yaml"] = document("Template", "web", {"kustomizations": own})
    result = export(write(tmp_path, files | cluster("web", oci=ELSEWHERE)))
    assert MARKER not in result.output
    assert specs(result.stdout)["web-a"]["postBuild"]["substitute"]["v"] == "a"
    assert "web-b-values, with these keys:\n  v: " in result.stderr


@pytest.mark.parametrize(
    "patches",
    [
        [patch(ADD, name="p")],
        [patch(ADD, label_selector="a=b"), patch([{"op": "remove", "path": "/data"}], name="p")],
        [patch(ADD, kind="Sec.*")],
        [patch(thing("ConfigMap", "any", data={"a": MARKER}), name="p")],
        [patch([ADD[0] | {"path": "/x"}, {"op": "move", "from": "/x", "path": "/data"}], name="p")],
    ],
)
def test_a_patch_that_reaches_a_secret_is_not_exported(tmp_path, patches):
    files = template_files("web", manifest=OBJECTS, patches=patches)
    result = export(write(tmp_path, files | cluster("web", git=GIT)), status=1)
    assert "may hold a Secret's values" in result.stderr
    assert MARKER not in result.output + export(write(tmp_path, cluster("web", oci=ELSEWHERE))).output


def test_patches_that_only_speak_of_secrets_are_exported(tmp_path):
    volumes = {"template": {"spec": {"volumes": [{"name": "data", "secret": {"secretName": "tls"}}]}}}
    target = {"target": {"name": "app-secret", "template": {"data": {"a": "b"}}}}
    patches = [
        patch(thing("Deployment", "d", "apps/v1", spec=volumes)),
        patch(thing("ExternalSecret", "e", "external-secrets.io/v1", spec=target)),
        patch([{"op": "add", "path": "/data", "value": {"a": "see the Secret's stringData"}}], name="c"),
        patch(thing("Secret", "p", stringData={"a": "${password}"})),
    ]
    files = template_files("web", PASSWORD, manifest=OBJECTS, patches=patches) | cluster("web", git=GIT)
    exported = specs(export(write(tmp_path, files)).stdout)["web-app"]["patches"]
    assert exported[: len(patches)] == patches


def test_the_artifact_has_no_file_with_a_value_that_the_build_drops():
    removal = patch([{"op": "remove", "path": "/data"}], name="p")
    kustomization = {"resources": ["objects.yaml"], "patches": [patch(ADD, name="p"), removal]}
    files = template_files("web", manifest=OBJECTS) | {
        "templates/web/app/kustomization.yaml": json.dumps(kustomization)
    }
    pasted = thing("Secret", "pasted")
    pasted["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": MARKER}
    files |= template_files("pasted", manifest=json.dumps(pasted))
    assert MARKER not in artifact(files | cluster("web", "pasted", oci=ELSEWHERE))


def test_a_charts_text_is_in_the_artifact_with_a_warning_and_not_in_the_export(tmp_path, registry):
    texts = {"plain": "%s$", "url": "u:%s@${password}", "odd": "%s-${odd}", "file": "a: %s\nb: ${password}${odd}\n"}
    values = {key: text % MARKER for key, text in texts.items()} | {"list": [f"{MARKER} ${{odd}}", "${odd}"]}
    files = chart(json.dumps(values), PASSWORD, {"name": "odd", "default": "a: 'b' #c"})
    folder = write(tmp_path / "project", files | cluster("web", oci=oci_in(registry)))
    pushed, result = run("publish", folder), export(folder)
    for said in (pushed.stderr, result.stderr):
        assert "web/app: What is written in templates/web/app/values.yaml goes into the artifact" in said
    assert MARKER not in result.output
    assert "differ" not in result.stderr
    built = built_by_flux(result.stdout, pull(result.stdout, tmp_path / "pulled"), {"password": '"p": #q'})
    filled = json.dumps(values).replace("${odd}", "a: 'b' #c").replace("${password}", '\\"p\\": #q')
    assert built["HelmRelease flux-system/web-app"]["spec"]["values"] == json.loads(filled)


def test_a_charts_field_that_only_a_quote_could_mend_is_a_difference(tmp_path):
    files = chart('pin: "${unset:=918273}"') | cluster("web", oci=ELSEWHERE)
    result = export(write(tmp_path, files))
    assert "918273" not in result.output
    assert "differ from Pilotage's in /spec/values/pin" in result.stderr
    assert "What is written" not in export(write(tmp_path, chart("{a: '${password}', b: true}", PASSWORD))).stderr
