import json

import pytest

from pilotage.project import editing
from pilotage.project.editing import EditError
from pilotage.project.loading import load_project
from pilotage.project.resolving import resolve_cluster
from pilotage.render.cluster import render_cluster
from pilotage.render.renderer import MemoryCache, Renderer
from tests.project.builders import CONFIG_MAP, TEMPLATE, cluster, document, load, template


def config_map(**data):
    return {"settings.yaml": f"{CONFIG_MAP}data: {json.dumps(data)}\n".encode()}


def put(manifests, project=None, **options):
    return load_project(editing.put_template(project or load(), "site", manifests, **options))


def declared(project):
    own = project.templates["site"].kustomizations[0]
    return own.substitute, {each.name: each.default for each in own.substitutions}


@pytest.mark.parametrize(
    ("text", "mode", "variables"),
    [
        ("plain $HOME", "flux", {}),
        ("${host}:${PORT:=80} ${namespace}", "flux", {"host": None, "PORT": "80"}),
        ("${a:=1.10} ${a}", "flux", {"a": "1.10"}),
        ("${a:=x} ${a:-y}", "flux", {"a": ""}),
        ("${a:=${b}}", "flux", {"a": "", "b": None}),
        ("${a%.*} ${quote}", "flux", {"a": None, "quote": '"'}),
        ("pa$$word $${escaped} ${a}", "declared", {"a": None}),
        ("${spring.profile}", "declared", {}),
        ("for f in a b; do\n  n=1; echo ${f} ${n} ${HOME} ${domain}\ndone", "declared", {"domain": None}),
    ],
)
def test_variables_are_found(text, mode, variables):
    assert declared(put(config_map(text=text))) == (mode, variables)


def test_a_pasted_template_renders_with_its_script_unharmed():
    pod = b"""
        apiVersion: v1
        kind: Pod
        metadata: {name: job}  # ${commented}
        spec:
          containers:
            - name: main
              image: "busybox:${tag:=1.30}"
              command: [sh, -c, 'echo $$ ${HOSTNAME} ${1:-x} ${greeting}']
    """
    project = put({"pasted": pod}, load(cluster("")), namespace="jobs", defaults={"greeting": "a: b"})
    project = load_project(editing.put_instance(project, "prod", "site", "site"))
    _, rendered = render_cluster(Renderer(project.tree, MemoryCache()), resolve_cluster(project, "prod"))
    assert rendered["metadata"]["namespace"] == "jobs"
    assert rendered["spec"]["containers"] == [
        {"name": "main", "image": "busybox:1.30", "command": ["sh", "-c", "echo $$ ${HOSTNAME} ${1:-x} a: b"]}
    ]


def test_a_default_claims_a_name_in_a_script():
    project = put(config_map(script="set -e\necho ${LEVEL}"), defaults={"LEVEL": "info"})
    assert declared(project) == ("flux", {"LEVEL": "info"})


def test_new_manifests_replace_the_old_and_settings_stay():
    file = "templates/site/template.yaml"
    first = put({"old.yaml": config_map(text="${kept:=1} ${dropped}")["settings.yaml"]}, namespace="site")
    commented = load_project(editing.put_file(first, file, b"# Ours\n" + first.tree[file]))
    second = put(config_map(text="${kept} ${added}"), commented)
    assert declared(second) == ("flux", {"kept": "1", "added": None})
    assert second.tree.under("templates/site") == ["templates/site/app/settings.yaml", file]
    assert second.tree[file].startswith(b"# Ours\n")
    assert second.templates["site"].kustomizations[0].namespace.default == "site"


def test_a_kustomization_brings_files_that_are_not_objects():
    files = {"kustomization.yaml": b"configMapGenerator: [{name: a, envs: [a.env]}]", "a.env": b"A=1"}
    assert put(files).tree.under("templates/site/app") == [f"templates/site/app/{name}" for name in sorted(files)]


@pytest.mark.parametrize(
    ("manifests", "options", "cause"),
    [
        ({"a.yaml": b"a: 1\nb: c: d", "b.yaml": b"\n\nkind: A"}, {}, r"a.yaml, line 2: .*\nb.yaml, line 3: .*apiVers"),
        ({"a.yaml": b"# nothing\n---\n"}, {}, "There are no manifests"),
        ({"../a.yaml": CONFIG_MAP.encode()}, {}, "leaves the project"),
        (config_map(), {"namespace": "A"}, "DNS label"),
        (config_map(a="${host}"), {"defaults": {"hots": "a"}}, "Did you mean 'host'"),
    ],
)
def test_refusals(manifests, options, cause):
    with pytest.raises(EditError, match=cause):
        put(manifests, **options)


@pytest.mark.parametrize(
    "written",
    [template("web", "", ""), {TEMPLATE: document("Template", "web", "kustomizations: [{name: a, path: /clusters}]")}],
)
def test_manifests_never_replace_files_that_others_may_need(written):
    with pytest.raises(EditError, match="Edit its files"):
        editing.put_template(load(written), "web", config_map())


def test_a_template_is_removed_only_when_nothing_uses_it():
    assert editing.remove_template(put(config_map()), "site") == load().tree
    with pytest.raises(EditError, match="in use: web on prod"):
        editing.remove_template(load(), "web")


def test_a_file_is_put_and_removed():
    added = editing.put_file(load(), "./docs//notes.md", b"hello")
    assert added["docs/notes.md"] == b"hello"
    assert editing.remove_file(load_project(added), "docs/notes.md") == load().tree


@pytest.mark.parametrize("path", ["", "a/", "/etc/a", "../a", ".git/config", "templates", "kustodian.yaml/a", "a\nb"])
def test_a_path_that_no_upload_could_hold_is_refused(path):
    with pytest.raises(EditError):
        editing.put_file(load(), path, b"")
