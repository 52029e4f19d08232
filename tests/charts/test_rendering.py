"""Charts through `pilotage render` and `validate`, with the real helm."""

import json

import pytest
from click.testing import CliRunner

from pilotage.cli.main import main
from pilotage.secrets.masking import MASK
from tests.support.charts import config_map, helm, packed, secret
from tests.support.plans import annotated, definition, deployment, job
from tests.support.projects import cluster_files, tree_of

GREETING = {"settings.yaml": config_map(greeting=".Values.greeting"), "values.yaml": "greeting: default"}
PASSWORD = {"name": "password", "default": "marker-71c2", "sensitive": True}
SCHEMA = json.dumps({"properties": {"db": {"properties": {"port": {"type": "integer"}, "key": {"maxLength": 20}}}}})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PILOTAGE_HOME", str(tmp_path / "home"))

    def run(files, *arguments, instance="web"):
        for path, content in tree_of(cluster_files("lab", instance) | files).items():
            (tmp_path / "project" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "project" / path).write_bytes(content)
        command, *options = arguments or ("render", "--cluster=lab", "--format=json")
        return CliRunner().invoke(main, [command, str(tmp_path / "project"), *options], catch_exceptions=False)

    return run


@pytest.fixture
def render(run):
    def render(files, **options):
        result = run(files, **options)
        assert result.exit_code == 0, result.stderr
        return {each["metadata"]["name"]: each for each in json.loads(result.stdout)}

    return render


@pytest.fixture
def refusal(run):
    def refusal(files, *arguments, **options):
        result = run(files, *arguments, **options)
        assert result.exit_code == 1
        return result.output

    return refusal


def test_values_have_variables_and_the_release_is_the_instance(repository, render):
    data = {"greeting": ".Values.greeting", "release": ".Release.Name", "namespace": ".Release.Namespace"}
    repository.add({"settings.yaml": config_map(**data), "NOTES.txt": "Thanks"})
    files = repository.template("greeting: ${to}!", {"name": "to", "default": "a: b"}, namespace={"default": "shop"})

    objects = render(files)

    assert objects["settings"]["data"] == {"greeting": "a: b!", "release": "web", "namespace": "shop"}
    assert (objects["settings"]["metadata"]["namespace"], objects["shop"]["kind"]) == ("shop", "Namespace")


@pytest.mark.parametrize(
    ("written", "value", "seen"),
    [
        ("${v}", "3", "float64 3"),
        ('"${v}"', "3", "string 3"),
        ("${v}", "1.10", "string 1.10"),
        ("${v}", "true", "bool true"),
    ],
)
def test_a_variable_is_typed_as_it_is_written(repository, render, written, value, seen):
    repository.add({"settings.yaml": config_map(seen='printf "%T %v" .Values.v .Values.v')})
    assert render(repository.template(f"v: {written}", {"name": "v", "default": value}))["settings"]["data"] == {
        "seen": seen
    }


def test_a_later_values_file_beats_an_earlier_and_null_removes_a_default(repository, render):
    repository.add({"settings.yaml": config_map(all="toJson .Values"), "values.yaml": "gone: 1\nkept: 1"})
    files = repository.template("db: {a: 1, b: 1}", chart={"values": ["values.yaml", "/shared.yml"]})
    files["shared.yml"] = "\ufeffdb:\r\n  b: 2\r\ngone: null\r\n"

    assert json.loads(render(files)["settings"]["data"]["all"]) == {"db": {"a": 1, "b": 2}, "kept": 1}


def test_each_version_is_downloaded_once(repository, render):
    repository.add(GREETING)
    repository.add(GREETING | {"values.yaml": "greeting: newer"}, "1.1.0")

    seen = [render(repository.template(version=each))["settings"]["data"] for each in ("1.0.0", "v1.1.0", "1.0.0")]

    assert [each["greeting"] for each in seen] == ["default", "newer", "default"]
    assert [each.path for each in repository.requests].count("/app-1.0.0.tgz") == 1


def test_a_chart_that_helm_pushed_to_a_registry(repository, registry, render, tmp_path):
    (tmp_path / "app.tgz").write_bytes(packed(GREETING, "1.0.0+up2"))
    address = f"oci://{registry.new_image()}"
    helm(tmp_path, "push", "app.tgz", address, "--plain-http")

    objects = render(repository.template(version="1.0.0+up2", source={"oci": address}))

    assert objects["settings"]["data"] == {"greeting": "default"}


def test_crds_and_subcharts_are_included_and_test_hooks_are_not(repository, render):
    has_widgets = '.Capabilities.APIVersions.Has "example.com/v1/Widget"'
    repository.add(
        {
            "crds/widgets.yaml": definition("example.com"),
            "charts/db-1.0.0.tgz": packed({"db.yaml": config_map("db", user=".Values.user")}, name="db"),
            "settings.yaml": config_map(widgets=has_widgets),
            "test.yaml": annotated(job("smoke"), {"helm.sh/hook": "test"}),
        }
    )

    objects = render(repository.template("db: {user: shop}"))

    assert objects.keys() == {"widgets.example.com", "db", "settings"}
    assert (objects["db"]["data"], objects["settings"]["data"]) == ({"user": "shop"}, {"widgets": "true"})


def test_scheduling_and_common_metadata_reach_a_chart(repository, render):
    repository.add({"web.yaml": deployment()})
    files = repository.template(common_metadata={"labels": {"team": "shop"}})

    web = render(files, instance={"name": "web", "scheduling": {"node_selector": {"disk": "ssd"}}})["web"]

    assert web["metadata"]["labels"] == {"team": "shop"}
    assert web["spec"]["template"]["spec"]["nodeSelector"] == {"disk": "ssd"}


def test_whatever_follows_a_secret_or_chance_is_masked(repository, render):
    data = {
        "url": 'printf "db://shop:%s@db" .Values.password',
        "encoded": ".Values.password | b64enc",
        "sum": ".Values.password | sha256sum",
        "length": "len .Values.password",
        "random": "randAlphaNum 20",
        "plain": '"text"',
    }
    repository.add({"settings.yaml": config_map(**data)})

    data = render(repository.template("password: ${password}", PASSWORD))["settings"]["data"]

    assert data == dict.fromkeys(data, MASK) | {"url": f"db://shop:{MASK}@db", "plain": "text"}


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (config_map("a-{{ randAlpha 9 | lower }}", a="1"), "metadata.name of ConfigMap a-"),
        (config_map("a-{{ .Values.password }}", a="1"), "depends on the secret password"),
        ('{{ fail (print "refused " .Values.password) }}', f"templates/a.yaml:1:3): refused {MASK}"),
        ("{{ .Values.no.such }}", "app/templates/a.yaml:1:10"),
        ("apiVersion: v1\nkind: ConfigMap", "in what app/templates/a.yaml gives"),
    ],
)
def test_a_chart_that_cannot_be_planned_says_why(repository, refusal, template, cause):
    repository.add({"a.yaml": template})
    message = refusal(repository.template("password: ${password}", PASSWORD))
    assert "Cannot render web/app" in message
    assert cause in message


def test_values_that_break_the_schema_name_their_file(repository, refusal):
    repository.add(GREETING | {"values.schema.json": SCHEMA})
    files = repository.template("db: {port: high}", chart={"values": ["values.yaml", "more.yaml"]})

    report = refusal(files | {"templates/web/more.yaml": "db: {key: a}"}, "validate", "--build", "--json")

    (problem,) = json.loads(report)["problems"]
    assert problem["file"] == "templates/web/values.yaml"
    assert "at '/db/port': got string, want integer" in problem["message"]


def test_a_secret_is_not_held_to_the_schema_before_it_is_read(repository, render):
    repository.add({"keys.yaml": secret(key=".Values.db.key"), "values.schema.json": SCHEMA})
    assert render(repository.template("db:\n  key: ${password}", PASSWORD))["keys"]["data"] == {"key": MASK}


def test_a_schema_is_never_followed_to_another_address(repository, render):
    repository.add(GREETING | {"values.schema.json": json.dumps({"$ref": f"{repository.url}/other.json"})})
    assert "settings" in render(repository.template())
    assert "/other.json" not in [each.path for each in repository.requests]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("- a", "values are a YAML map"),
        ("a: 1\na: 2", "yaml:2: this key is already"),
        ("a: ${nothing}", "nothing"),
        ("a: [", "yaml:"),
    ],
)
def test_a_bad_values_file_is_named(repository, refusal, values, cause):
    repository.add(GREETING)
    message = refusal(repository.template(values))
    assert "templates/web/values.yaml" in message
    assert cause in message


def test_a_chart_that_cannot_be_had(repository, refusal):
    repository.add(GREETING)
    assert "There is no version '2.0.0'" in refusal(repository.template(version="2.0.0"))
    repository.pages["/app-1.0.0.tgz"] = 200, packed({})
    assert "another digest than its index gives" in refusal(repository.template())
    repository.releases.clear()
    repository.add({"Chart.yaml/x": ""})
    assert "cannot be read as a chart's archive" in refusal(repository.template())


@pytest.mark.parametrize(
    ("settings", "instance", "cause"),
    [
        ({"chart": {"entry": "other"}}, "web", "No version entry 'other' follows a chart"),
        ({"chart": {"values": ["none.yaml"]}}, "web", "The values file 'none.yaml' is missing"),
        ({"chart": {"values": ["../../../x.yaml"]}}, "web", "leaves the project"),
        ({"chart": {"release": "--debug"}}, "web", "a release's name"),
        ({"images": [{"name": "a", "new_tag": "1"}]}, "web", "`images` is kustomize's"),
        ({"namespace": {"default": "a", "force": True}}, "web", "Remove `force`"),
        ({}, {"name": "Web_1", "template": "web"}, "The instance names its chart's release"),
    ],
)
def test_mistakes_are_found_with_no_download(repository, refusal, settings, instance, cause):
    assert cause in refusal(repository.template(**settings), "validate", instance=instance)
    assert not repository.requests


@pytest.mark.parametrize(("length", "code"), [(32, 0), (64, 1)])
def test_a_chart_that_checks_a_secret_s_length(repository, run, length, code):
    check = f'{{{{ if ne (len .Values.key) {length} }}}}{{{{ fail "wrong length" }}}}{{{{ end }}}}'
    repository.add({"keys.yaml": check + secret(key=".Values.key")})

    result = run(repository.template("key: ${password}", PASSWORD))

    assert (result.exit_code, "password had a stand-in of 32" in result.stderr) == (code, bool(code))


def test_a_secret_that_a_chart_does_not_use_is_not_shown(repository, render):
    repository.add(GREETING)
    assert "marker" not in str(render(repository.template("unused: ${password}", PASSWORD)))


def test_a_second_release_can_leave_the_crds_out(repository, render, refusal):
    repository.add({"crds/a.yaml": definition("example.com"), "a.yaml": config_map("{{ .Release.Name }}", a="1")})
    both = cluster_files("lab", "web", {"name": "other", "template": "web"})

    assert "`crds: false`" in refusal(repository.template() | both)
    assert render(repository.template(chart={"crds": False}) | both).keys() == {"web", "other"}
