import pytest

from tests.project.builders import CLUSTER, TEMPLATE, cluster, document, load, node, only_error, template
from tests.project.every_field import EVERY_FIELD

SOURCE = {"kustodian.yaml": document("Project", "shop", "template_sources: [{name: shared, http: {url: u}}]")}
CONTROLLER = node("n1", "{role: controller, address: n1}")
N1, N2 = "clusters/prod/nodes/n1.yaml", "clusters/prod/nodes/n2.yaml"
MOUNTED = {f".kustodian/sources/shared/{path}": text for path, text in template("other").items()}


def kustomizations(listed):
    return {TEMPLATE: document("Template", "web", f"kustomizations: {listed}")}


def instance(fields):
    return cluster(f"templates: [{{name: web, {fields}}}]")


def test_every_field_loads():
    project = load(EVERY_FIELD)
    assert {warning.message.split(". ")[0] for warning in project.warnings} == {
        f"The source '{name}' holds no template.yaml" for name in "abc"
    }
    own = project.templates["web"].kustomizations[0]
    assert own.substitutions[-1].model_extra == {"path": "a/b"}
    assert own.auth.config == {"public": False, "port": 80, "uris": ["a"]}
    assert project.cluster("1").name == "prod"


def test_templates_lie_at_any_depth_but_not_inside_another():
    deep = {path.replace("templates/", "templates/data/"): text for path, text in template("db").items()}
    project = load(deep, {"templates/web/app/template.yaml": "not: ours"})
    assert {name: each.folder for name, each in project.templates.items()} == {
        "db": "templates/data/db",
        "web": "templates/web",
    }


@pytest.mark.parametrize(
    ("parts", "file", "cause"),
    [
        ([{"kustodian.yaml": None}], "kustodian.yaml", "There is no kustodian.yaml"),
        ([{"clusters/new/notes.md": ""}], "clusters/new/cluster.yaml", "has no cluster.yaml"),
        ([{"clusters/z/cluster.yaml": document("Cluster", "prod")}], "clusters/z/cluster.yaml", "name 'prod' is rep"),
        ([cluster("code: p", "a"), cluster("", metadata="code: p")], CLUSTER, "code 'p' is repeated"),
        ([{path.replace("/web/", "/a/"): text for path, text in template("web").items()}], TEMPLATE, "'web' is rep"),
        ([kustomizations("[{name: a, path: app}, {name: a, path: app}]")], TEMPLATE, "name 'a' is repeated"),
        ([kustomizations("[{name: a, path: gone}]")], TEMPLATE, "no files in templates/web/gone"),
        ([kustomizations("[{name: a, path: ../../..}]")], TEMPLATE, "leaves the project"),
        ([kustomizations("[{name: a, path: /../etc}]")], TEMPLATE, "leaves the project"),
        ([kustomizations("[{name: a, path: app/settings.yaml}]")], TEMPLATE, "is a file"),
        ([template("web", "components: [../gone]")], TEMPLATE, "component '../gone' is missing"),
        ([template("web", "namespace: {default: Web}")], TEMPLATE, "DNS label"),
        ([template("web", "substitutions: [{name: v, type: namespace, default: a.b}]")], TEMPLATE, "DNS label"),
        ([template("web", "substitutions: [{name: v, type: 1password, item: a}]")], TEMPLATE, "both item and field"),
        ([template("web", "substitutions: [{name: v, type: doppler}]")], TEMPLATE, "[0].secret is missing"),
        ([template("web", spec="versions: [{name: v, default: 1}]")], TEMPLATE, "needs registry or helm"),
        ([template("web", spec="versions: [{name: v, registry: {image: a}}]")], CLUSTER, "missing a value for 'v'"),
        ([template("web", "substitutions: [{name: v, as: number}]"), instance("values: {v: a}")], CLUSTER, "a number"),
        ([template("web", "health_check_exprs: [{api_version: a, kind: A, failed: a ==}]")], TEMPLATE, "not valid CEL"),
        ([instance("values: {namespace: A}")], CLUSTER, "DNS label"),
        ([instance("kustomizations: {ap: false}")], CLUSTER, "no kustomization 'ap'. Did you mean 'app'?"),
        ([instance("kustomizations: {app: {path: gone}}")], CLUSTER, "path 'gone' is missing"),
        ([instance("kustomizations: {app: {components: [gone]}}")], CLUSTER, "templates/web/app/gone"),
        ([instance("template: wbe")], CLUSTER, "Unknown template 'wbe'. Did you mean 'web'?"),
        ([SOURCE, MOUNTED, instance("template: remote")], CLUSTER, "It is not in the source 'shared' either"),
        ([cluster("templates: [{name: web}, {name: web}]")], CLUSTER, "instance name 'web' is repeated"),
        ([cluster("plugins: [{name: a}, {name: a}]")], CLUSTER, "plugin 'a' is repeated"),
        ([cluster("oci: {registry: r, repository: r, tag_strategy: cluster}")], CLUSTER, "Add metadata.code"),
        ([cluster("oci: {registry: r, repository: r, tag_strategy: manual}")], CLUSTER, "needs a tag"),
        ([cluster("oci: {registry: 'https://r', repository: r}")], CLUSTER, "host[:port]"),
        ([cluster("oci: {registry: r, repository: /r}")], CLUSTER, "no leading slash"),
        (
            [cluster("git: {owner: a, repository: b, branch: c}\ngithub: {organization: a, repository: b}")],
            CLUSTER,
            "Make them agree",
        ),
        ([cluster("flux: {controllers: {concurrent: 0}}")], CLUSTER, "must be more than 0"),
        ([cluster("nodes: [../../../x]")], CLUSTER, "leaves the project"),
        ([node("n1", "{role: worker, address: n1}")], N1, "is a controller"),
        ([node("n1", "{role: controller, address: 10.0.0.256}")], N1, "IP address or a host name"),
        ([node("n1", "{role: controller, address: n1, profile: gpu}")], N1, "Unknown profile 'gpu'"),
        ([node("n1", "{role: controller, address: n1, labels: {a: b c}}")], N1, "label 'a' has no valid value"),
        ([node("n1", "{role: controller, address: n1, labels: {a b: c}}")], N1, "not a valid label key"),
        ([node("n1", "{role: controller, address: n1, taints: [&t {key: a, effect: NoExecute}, *t]}")], N1, "taint"),
        ([CONTROLLER, node("n2", "{role: worker, address: n1}")], N2, "address 'n1' is repeated"),
        ([CONTROLLER, {N2: CONTROLLER[N1].replace("address: n1", "address: n2")}], N2, "name 'n1' is repeated"),
        ([{"profiles/a.yaml": "---\n".join([document("NodeProfile", "a", "{}")] * 2)}], "profiles/a.yaml", "repeated"),
        (
            [
                template("web", spec="requirements: [{type: nodeLabel, key: disk, value: ssd, atLeast: 2}]"),
                node("n1", "{role: controller, address: n1, labels: {disk: ssd}}"),
                node("n2", "{role: worker, address: n2, labels: {disk: hdd}}"),
            ],
            CLUSTER,
            "requires 2 nodes with the label disk=ssd, and this cluster declares 1",
        ),
    ],
)
def test_errors(parts, file, cause):
    problem = only_error(*parts)
    assert problem.file == file
    assert cause in problem.message


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([instance("values: {namespce: a}")], "declares no variable 'namespce'"),
        ([cluster("templates: [{name: web}]\nvalues: {v: a}")], "No template on this cluster declares"),
        ([cluster("nodes: [gone]")], "There is no clusters/prod/gone"),
        ([{"clusters/staging.yaml": ""}], "This file is not read"),
        ([SOURCE], "The source 'shared' holds no template.yaml"),
        ([template("web", "substitutions: [{name: v, default: a}, {name: v, default: b}]")], "only the last counts"),
        ([template("web", "substitutions: [{name: a-b, default: a}]")], "cannot use 'a-b'"),
        ([template("web", "substitutions: [{name: v, type: verison}]")], "Did you mean 'version'?"),
        ([template("web", "preservation: {mode: custom}")], "keeps nothing"),
    ],
)
def test_warnings(parts, cause):
    (warning,) = load(*parts).warnings
    assert cause in warning.message


@pytest.mark.parametrize("name", ["a/b", "a\\\\b", "a b", "a\\n", ".", "..", "a" * 254])
def test_names_that_cannot_be_in_a_url_are_refused(name):
    assert "must be a name" in only_error(cluster(f'templates: [{{name: "{name}", template: web}}]')).message


@pytest.mark.parametrize("name", ["My_App.v2", "café", "1.10", "a" * 253])
def test_other_names_are_kept(name):
    assert load(cluster(f"templates: [{{name: {name}, template: web}}]")).clusters["prod"].instances[0].name == name


def test_what_is_disabled_needs_no_values_nodes_or_dependencies():
    needs = template(
        "web", "substitutions: [{name: v}], depends_on: [db/app]", spec="requirements: [{type: nodeLabel, key: gpu}]"
    )
    assert load(needs, template("db"), instance("enabled: false")).warnings == ()
