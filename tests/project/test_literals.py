"""Version entries that point at a file, and writing values where they stand."""

import pytest

from pilotage.project.editing.values import Setting, write_values
from pilotage.project.loading import load_project
from pilotage.project.mounts import mounted
from pilotage.project.resolving import resolve_cluster
from pilotage.project.version_entries import entries_of
from pilotage.render.cluster import render_cluster
from pilotage.render.renderer import MemoryCache, Renderer
from pilotage.sources.tree import Tree
from tests.project.builders import CLUSTER, cluster, document, load, problems, template, tree

FILE = "templates/web/app/settings.yaml"
DIGEST, OTHER_DIGEST = (f"sha256:{digit * 64}" for digit in "12")
MANIFESTS = f"""\
apiVersion: v1
kind: ConfigMap
metadata: {{name: settings, labels: {{app.kubernetes.io/version: "1.9"}}}}
data: {{tag: &tag v1.2.0, again: *tag, varying: "${{x:=1}}", bare: example.com/app}}
---
apiVersion: v1
kind: Pod
metadata: {{name: app}}
spec:
  containers:
  - {{name: proxy, image: 'envoy:1.30'}}
  - name: app
    image: localhost:5000/app:1.2.0@{DIGEST}   # Ours.
"""
IMAGE = "spec.containers[name=app].image"


def pointing(path, fields="registry: {image: app}", text=MANIFESTS, file="app/settings.yaml"):
    return template("web", spec=f"versions: [{{name: v, file: {file}, path: '{path}', {fields}}}]") | {FILE: text}


def written(project, *settings):
    return {
        path: data.decode() for path, data in write_values(project, [Setting(*each) for each in settings]).files.items()
    }


@pytest.mark.parametrize(
    ("path", "old", "value", "before", "after"),
    [
        (IMAGE, f"1.2.0@{DIGEST}", f"1.3.0@{OTHER_DIGEST}", f"1.2.0@{DIGEST}", f"1.3.0@{OTHER_DIGEST}"),
        ("[kind=Pod].spec.containers[0].image", "1.30", "1.31", "'envoy:1.30'", "'envoy:1.31'"),
        ('metadata.labels["app.kubernetes.io/version"]', "1.9", "1.10", '"1.9"', '"1.10"'),
        ("$.data.again", "v1.2.0", "v1.3.0", "&tag v1.2.0", "&tag v1.3.0"),
        (".data.tag", "v1.2.0", "1.10", "&tag v1.2.0", '&tag "1.10"'),
        ("data.tag", "v1.2.0", "a, b: c", "&tag v1.2.0", '&tag "a, b: c"'),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff# Café\r\n" + text.replace("\n", "\r\n")])
def test_only_the_scalar_changes(path, old, value, before, after, saved):
    project = load(pointing(path, text=saved(MANIFESTS)))

    assert project.templates["web"].variables["v"].text == old
    assert written(project, ("prod", "web", "v", value)) == {FILE: saved(MANIFESTS.replace(before, after))}


@pytest.mark.parametrize("old", [DIGEST, '""'])
def test_a_digest_beside_the_tag_moves_with_it(old):
    text = f"images:\n- digest: {old}\n  name: app\n  newTag: 1.0.0\n"
    project = load(pointing("images[name=app].newTag", text=text))
    quote = '"' if old == '""' else ""

    assert project.templates["web"].variables["v"].text == ("1.0.0" if quote else f"1.0.0@{DIGEST}")
    assert written(project, ("prod", "web", "v", f"1.1.0@{OTHER_DIGEST}")) == {
        FILE: text.replace(old, f"{quote}{OTHER_DIGEST}{quote}").replace("1.0.0", "1.1.0")
    }
    assert written(project, ("prod", "web", "v", "1.1.0")) == {FILE: text.replace(old, '""').replace("1.0.0", "1.1.0")}


def test_a_whole_image_says_what_it_follows():
    (entry,) = entries_of(load(pointing(IMAGE, "")).templates["web"])
    assert str(entry.subject()) == "localhost:5000/app"


def test_a_value_takes_the_literals_place_in_the_build_and_writing_it_back_changes_no_input():
    project = load(pointing(IMAGE))
    bumped = resolve_cluster(project, "prod", {"web": {"v": "1.3.0"}})
    renderer = Renderer(project.tree, MemoryCache())

    def image(resolved):
        return render_cluster(renderer, resolved)[-1]["spec"]["containers"][1]["image"]

    assert (image(bumped), image(resolve_cluster(project, "prod"))[-9:]) == ("localhost:5000/app:1.3.0", DIGEST[-9:])
    merged = load(pointing(IMAGE), written(project, ("prod", "web", "v", "1.3.0")))
    (instance,) = resolve_cluster(merged, "prod").instances
    assert Renderer(merged.tree, MemoryCache()).inputs_digest(instance) == renderer.inputs_digest(bumped.instances[0])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (pointing("spec.containers[name=web].image"), "has nothing at 'spec.containers[name=web]'"),
        (pointing("spec.containers[9].image"), "has nothing at"),
        (pointing("metadata.name"), "has 2 values"),
        (pointing("spec.containers"), "not a single line of text"),
        (pointing("spec.containers[app"), "cannot be read"),
        (pointing("data.varying"), "has a variable"),
        (pointing("data.bare"), "has no tag"),
        (pointing("data.tag", ""), "Say what it follows"),
        (pointing(IMAGE, "default: 1"), "cannot have a default"),
        (pointing(IMAGE, "sensitive: true"), "cannot be sensitive"),
        (pointing(IMAGE, file="gone.yaml"), "is missing"),
        (pointing(IMAGE, file="../../../etc/passwd"), "leaves the project"),
        (pointing(IMAGE, text="a: [b"), "cannot be read: line"),
    ],
)
def test_an_entry_that_points_at_nothing_usable_is_one_error(files, cause):
    (problem,) = problems(files)
    assert (problem.file, cause in problem.message) == ("templates/web/template.yaml", True), problem


def test_clusters_that_share_a_literal_move_together_unless_they_disagree():
    project = load(pointing("data.tag"), cluster("templates: [{name: web}]", "edge"))
    one, other = Setting("prod", "web", "v", "v2.0.0"), Setting("edge", "web", "v", "v3.0.0")

    assert write_values(project, [one]).side_effects == [Setting("edge", "web", "v", "v2.0.0")]
    apart = load_project(project.tree.edited(write_values(project, [one, other]).files))
    assert apart.tree[FILE] == project.tree[FILE]
    assert [resolve_cluster(apart, name).instances[0].variables["v"].text for name in ("prod", "edge")] == [
        "v2.0.0",
        "v3.0.0",
    ]


def test_a_literal_in_a_template_source_is_replaced_in_the_clusters_file():
    source = Tree({path: text.encode() for path, text in pointing("data.tag").items()})
    own = {"kustodian.yaml": document("Project", "shop", "template_sources: [{name: a, http: {url: u}}]")}
    project = load_project(mounted(tree(dict.fromkeys(template("web")), own), {"a": source}))
    assert list(written(project, ("prod", "web", "v", "v2.0.0"))) == [CLUSTER]


@pytest.mark.parametrize(
    ("instances", "expected"),
    [(["web", "blog"], "values: {v: 7.4}"), (["web"], '{name: web, values: {v: "7.4"}}')],
)
def test_a_clusters_own_value_changes_only_if_all_its_readers_do(instances, expected):
    declared = template("web", "substitutions: [{name: v}]")
    project = load(declared, cluster("values: {v: 7.2}\ntemplates: [{name: web}, {name: blog, template: web}]"))
    assert expected in written(project, *(("prod", name, "v", "7.4") for name in instances))[CLUSTER]


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("1.2.3", "1.2.4", "1.2.4"),
        ("7.9", "7.10", '"7.10"'),
        ("1.2.3", "2", '"2"'),
        ("a", "2024-01-05", '"2024-01-05"'),
    ],
)
def test_a_bare_value_stays_bare_unless_yaml_would_misread_it(old, value, new):
    files = cluster(f"templates: [{{name: web, values: {{v: {old}}}}}]")
    project = load(template("web", "substitutions: [{name: v}]"), files)
    assert written(project, ("prod", "web", "v", value)) == {CLUSTER: files[CLUSTER].replace(f"v: {old}", f"v: {new}")}
