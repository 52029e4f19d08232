"""The real flux, given the published artifact and the export, builds what `pilotage render` prints."""

import shutil

import pytest

from pilotage.flux import fitting
from pilotage.flux.model import PRUNE
from tests.flux.exporting import (
    assert_same,
    built_by_flux,
    cluster,
    export,
    oci_in,
    rendered,
    specs,
    through_flux,
    write,
)
from tests.support.projects import document, template_files

pytestmark = pytest.mark.slow

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      initContainers: [{name: setup, image: "busybox:1"}]
      containers:
        - {name: server, image: "nginx:1.25"}
        - {name: sidecar, image: "envoy:1"}
"""


def config_map(data, name="web", metadata=""):
    return f"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, {metadata}}}\ndata:\n{data}\n"


def in_namespace(name, **settings):
    return {"namespace": {"default": name, **settings}}


def variables(**defaults):
    return [{"name": name, "default": text} for name, text in defaults.items()]


@pytest.fixture
def project(tmp_path, registry):
    return lambda files, *instances, **spec: write(
        tmp_path / "project", files | cluster(*instances, oci=oci_in(registry), **spec)
    )


@pytest.mark.corpus
def test_the_shop(corpus, tmp_path, registry):
    folder = shutil.copytree(corpus / "shop", tmp_path / "shop")
    file = folder / "clusters/production/cluster.yaml"
    file.write_text(
        file.read_text().replace("registry.example.com", f"{registry.host}\n    tag_strategy: manual\n    tag: a")
    )
    exported, built = through_flux(folder, "production")
    assert len(built) == 57
    assert {name: (each["path"], each["targetNamespace"]) for name, each in exported.items()} == {
        "podinfo-app": ("./templates/podinfo/app", "podinfo"),
        "podinfo-preview-app": ("./templates/podinfo/app", "preview"),
        "boutique-app": ("./templates/boutique/app", "shop"),
    }


def test_values_keep_their_types_and_their_characters(project):
    awkward = variables(
        zero="1.10", flag="on", empty="", colon="a: b #c", quotes='it\'s "so" \\n', lines="a\n b\n", dollars="$${x}$"
    )
    typed = [
        {"name": "text", "default": "007", "as": "string"},
        {"name": "count", "default": "3", "as": "number"},
        {"name": "tree", "default": "a:\n  - 1\n  - $b\n", "as": "yaml"},
        *variables(quote='"', **{"2nd": "x"}),
    ]
    names = [each["name"] for each in awkward]
    data = "".join(
        f'  {name}: "${{{name}}}"\n  {name}-quoted: "* ${{{name}}} *"\n  {name}-block: "${{{name}}}\\nend\\n"\n'
        for name in names
    )
    custom = (
        "---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w, labels: {v: '${zero}'}}\nspec:\n"
        "  {text: '${text}', count: '${count}', tree: '${tree}', idiom: '${quote}${count}${quote}', odd: '${2nd}',"
        "   '${count}': key, fallback: '${nothing:=5}', upper: '${flag^^}x', escaped: '$${count}'}\n"
    )
    files = template_files("web", *awkward, *typed, manifest=config_map(data) + custom)
    exported, built = through_flux(project(files, "web"))
    assert built["ConfigMap default/web"]["data"]["lines"] == "a\n b\n"
    assert built["Widget default/w"]["spec"]["tree"] == {"a": [1, "$b"]}
    assert exported["web-app"]["path"] == "./templates/web/app"


def test_scripts_stay_whole(project):
    script = config_map("  run.sh: |\n    echo ${HOME} $$ $1 $${name} ${name} ${name/e/a} ${broken\n")
    exempt = config_map("  a: ${name} $$", "exempt", "annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}")
    files = {}
    for mode in ("declared", "none"):
        files |= template_files(
            mode, *variables(name="me"), manifest=script + exempt, substitute=mode, **in_namespace(mode)
        )
    exported, built = through_flux(project(files, "declared", "none"))
    assert built["ConfigMap declared/web"]["data"]["run.sh"] == "echo ${HOME} $$ $1 ${name} me ma ${broken\n"
    assert "postBuild" not in exported["none-app"]


def test_a_script_too_long_for_a_patch_comes_from_the_finished_build(project, monkeypatch):
    monkeypatch.setattr(fitting, "MAX_PATCH_CHARACTERS", 1000)
    script = config_map("  run.sh: |\n" + "    echo ${HOME} $$ $${name} ${name:=$HOME} ${name//e/\\/}\n" * 50)
    files = template_files("web", *variables(name="me"), manifest=script, substitute="declared")
    exported, _ = through_flux(project(files, "web"))
    assert exported["web-app"]["path"] == "./.pilotage/templates/web/app"
    assert "HOME" not in str(exported)


def test_namespaces(project):
    rbac = (
        "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}\n"
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: 'r-${namespace}'}\n"
        "roleRef: {kind: ClusterRole, name: view}\nsubjects: [{kind: ServiceAccount, name: robot}]\n"
    )
    mixed = config_map("  a: b") + config_map("  a: c", metadata="namespace: elsewhere") + rbac
    forced = config_map("  a: b", metadata="namespace: elsewhere") + rbac
    files = (
        template_files("mixed", manifest=mixed, **in_namespace("mixed"))
        | template_files("forced", manifest=forced, **in_namespace("forced", force=True))
        | template_files("given", manifest=config_map("  a: b"), **in_namespace("given", create=False))
    )
    again = {"name": "again", "template": "given", "values": {"namespace": "123"}}
    exported, built = through_flux(project(files, "mixed", "forced", "given", again))
    assert [each.get("targetNamespace") for each in exported.values()] == [None, "forced", "given", "123"]
    assert {key for key in built if key.startswith("Namespace")} == {"Namespace mixed", "Namespace forced"}


def test_overlays_groups_and_what_is_disabled(project):
    patch = "kind: Deployment\nmetadata: {name: web}\napiVersion: apps/v1\nspec:\n  replicas: 2\n  note: |\n    last\n"
    app = {
        "name": "app",
        "path": "app",
        "components": ["../extra"],
        "patches": [{"patch": patch}],
        "images": [{"name": "nginx", "new_tag": "1.27"}],
        "common_metadata": {"labels": {"release": "${release}"}, "annotations": {"team": "shop"}},
        "substitutions": variables(release="1"),
    }
    off = {"name": "off", "path": "other", "enabled": False}
    own = {"path": "other", "components": [], "patches": [], "images": [{"name": "envoy", "new_name": "proxy"}]}
    files = {
        "templates/web/template.yaml": document("Template", "web", {"kustomizations": [app, off]}),
        "templates/web/app/web.yaml": DEPLOYMENT,
        "templates/web/app/.hidden.yaml": "not: an object",
        "templates/web/other/web.yaml": DEPLOYMENT.replace("name: web", "name: other"),
        "templates/web/extra/kustomization.yaml": (
            "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component,"
            " configMapGenerator: [{name: logo, files: [../logo.png]}]}"
        ),
        "templates/web/logo.png": b"\x89PNG\xff",
        "groups/edge.yaml": document("Group", "edge", {"values": {"release": "2.0"}, "templates": [{"name": "web"}]}),
    }
    instances = [
        {"name": "own", "template": "web", "kustomizations": {"app": own}},
        {"name": "paused", "template": "web", "enabled": False},
    ]
    exported, built = through_flux(project(files, *instances, groups=["edge"]))
    assert list(exported) == ["web-app", "own-app"]
    assert exported["web-app"]["components"] == ["../extra"]
    assert exported["web-app"]["images"] == [{"name": "nginx", "newTag": "1.27"}]
    assert exported["own-app"]["path"] == "./templates/web/other"
    assert built["Deployment default/web"]["metadata"]["labels"]["release"] == "2.0"


def test_scheduling_adds_no_container(project):
    cron = "---\n{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {jobTemplate: {spec: {template:"
    cron += " {spec: {containers: [{name: other}, {name: main}]}}}}}}\n"
    limits = {"resources": {"limits": {"memory": "${memory}"}}}
    scheduling = {
        "node_selector": {"zone": "${zone}"},
        "tolerations": [{"key": "spot", "operator": "Exists"}],
        "topology_spread": [{"max_skew": 1, "topology_key": "zone", "when_unsatisfiable": "DoNotSchedule"}],
        "resources": {"requests": {"cpu": "1"}},
        "containers": {"setup": limits, "absent": limits},
        "workloads": {"x-web": {"priority_class": "high", "containers": {"sidecar": limits, "absent": limits}}},
    }
    files = template_files("web", *variables(zone="1", memory="1Gi"), manifest=DEPLOYMENT + cron)
    files["templates/web/app/kustomization.yaml"] = "{resources: [objects.yaml], namePrefix: x-}"
    exported, built = through_flux(project(files, "web", scheduling=scheduling))
    pod = built["Deployment default/x-web"]["spec"]["template"]["spec"]
    assert [each["name"] for each in pod["containers"]] == ["server", "sidecar"]
    assert (pod["priorityClassName"], pod["nodeSelector"]) == ("high", {"zone": "1"})
    assert exported["web-app"]["path"] == "./templates/web/app"


def test_kept_kinds_and_their_namespace_are_not_pruned(project):
    space = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: '${namespace}'}}\n---\n"
    files = template_files("web", manifest=config_map("  a: b") + space + DEPLOYMENT, **in_namespace("kept"))
    none = {"app": {"preservation": {"mode": "none"}}}
    lost = {"name": "lost", "template": "web", "values": {"namespace": "lost"}, "kustomizations": none}
    _, built = through_flux(project(files, "web", lost))
    marked = {key for key, each in built.items() if each["metadata"]["labels"].get(PRUNE) == "disabled"}
    assert marked == {"ConfigMap kept/web", "Namespace kept"}


def test_what_kustomize_does_after_patches_comes_from_the_finished_build(project):
    literal = {"file": "app/kustomization.yaml", "path": "images[0].newTag"}
    versions = [{"name": "nginx", "registry": {"image": "nginx"}, **literal}]
    pasted = DEPLOYMENT.replace("{name: web}", "{name: web, uid: abc}") + "status: {replicas: 1}\n"
    files = template_files(
        "web", *variables(release="1.10"), manifest=pasted, versions=versions, **in_namespace("web", force=True)
    )
    files["templates/web/app/kustomization.yaml"] = (
        "resources: [objects.yaml]\nimages: [{name: nginx, newTag: '1.26'}]\n"
        "commonAnnotations: {release: '${release}'}\n"
        "configMapGenerator: [{name: settings, literals: ['release=${release}']}]\n"
    )
    exported, built = through_flux(project(files, {"name": "web", "values": {"nginx": "1.28"}}))
    assert exported["web-app"]["path"] == "./.pilotage/templates/web/app"
    assert built["Deployment web/web"]["spec"]["template"]["spec"]["containers"][0]["image"] == "nginx:1.28"


def test_template_sources_and_remote_bases(project, repo):
    base = {"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": config_map("  a: ${namespace}", "base")}
    shared = template_files("shared", manifest=config_map("  a: b", "shared"))
    repo.commit(base | shared)
    source = {"name": "library", "git": {"url": repo.url, "ref": {"branch": "main"}, "path": "templates"}}
    files = template_files("web") | {
        "kustodian.yaml": document("Project", "shop", {"template_sources": [source]}),
        "templates/web/app/kustomization.yaml": f"resources: ['{repo.url}//base?ref=main']",
    }
    folder = project(files, "web", "shared")
    _, built = through_flux(folder)
    assert set(built) == {"ConfigMap default/base", "ConfigMap default/shared"}
    assert "http" not in (folder.parent / "pulled-prod/templates/web/app/kustomization.yaml").read_text()


def test_a_git_cluster_is_built_from_the_repository_as_it_is(tmp_path):
    files = template_files("web", *variables(greeting="1.10"), **in_namespace("web"))
    files |= template_files("late", *variables(greeting="1.10"), manifest=config_map("  a: b"))
    files["templates/late/app/kustomization.yaml"] = (
        "{resources: [objects.yaml], commonAnnotations: {a: '${greeting}'}}"
    )
    git = {"owner": "acme", "repository": "fleet", "path": "deploy"}
    folder = write(tmp_path / "repo/deploy", files | cluster("web", git=git) | cluster("late", name="late", git=git))
    result = export(folder)
    assert specs(result.stdout)["web-app"]["sourceRef"]["kind"] == "GitRepository"
    assert "Make the GitRepository flux-system/kustodian-oci" in result.stderr
    assert_same(built_by_flux(result.stdout, folder.parent), rendered(folder))
    assert "differ from Pilotage's in /metadata/annotations/a of ConfigMap" in export(folder, cluster="late").stderr
