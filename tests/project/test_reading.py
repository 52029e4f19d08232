import codecs

import pytest

from pilotage.sources import limits
from tests.project.builders import CLUSTER, TEMPLATE, app, cluster, document, load, only_error, problems, template, tree

WITH_V = template("web", "substitutions: [{name: v, default: fallback}]")


def value(written):
    return app(WITH_V, cluster(f"templates: [{{name: web}}]\nvalues:\n  v: {written}")).values["v"].text


@pytest.mark.parametrize("written", ["1.10", "007", "0x1F", "1e3", "True", "no", "on", "12:30", "2026-01-01", "é"])
def test_scalars_are_taken_as_typed(written):
    assert value(written) == written


@pytest.mark.parametrize("written", ["", "~", "null"])
def test_an_empty_value_is_not_set(written):
    assert value(written) == "fallback"


@pytest.mark.parametrize(("written", "text"), [('""', ""), ("'null'", "null"), ("!!str null", "null")])
def test_quotes_make_text(written, text):
    assert value(written) == text


def test_a_duration_longer_than_go_takes_is_refused():
    assert app(template("web", "timeout: 2562047h")).timeout == 2562047 * 3600
    assert "timeout must be at most 2562047h" in only_error(template("web", "timeout: 99999999h")).message


def test_empty_text_leaves_a_setting_at_its_default():
    assert app(template("web", 'timeout: ""')).timeout == 300


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"# Café\n---\n---\n{text}---\n# nothing\n".encode(),
        lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
        lambda text: text.rstrip().encode(),
    ],
    ids=["bom", "crlf", "utf-16", "empty documents", "directive", "no last newline"],
)
def test_files_read_the_same_however_they_are_saved(save):
    files = WITH_V | cluster("templates: [{name: web}]\nvalues:\n  v: |-\n    crème\n    brûlée")
    assert app({path: save(text) for path, text in files.items()}).values["v"].text == "crème\nbrûlée"


def test_yml_works_wherever_yaml_does():
    files = tree()
    project = load(dict.fromkeys(files), {path.replace(".yaml", ".yml"): data for path, data in files.items()})
    assert (project.name, list(project.templates), list(project.clusters)) == ("shop", ["web"], ["prod"])


def test_having_both_spellings_is_an_error():
    assert only_error({"kustodian.yml": document("Project", "shop")}).file == "kustodian.yml"


def test_anchors_and_merge_keys():
    spec = """
        templates:
          - name: web
            values: &shared {a: one, b: two, c: three}
          - name: other
            template: web
            values:
              b: own
              <<: [*shared, {a: later, d: four}]
              c:
    """
    assert load(cluster(spec)).clusters["prod"].instances[1].values == {"a": "one", "b": "own", "d": "four"}


def test_an_unknown_key_warns_with_the_nearest():
    (warning,) = load(template("web", "dependsOn: [x]")).warnings
    assert (warning.file, warning.line) == (TEMPLATE, 6)
    assert warning.message == "Unknown key 'dependsOn' has no effect. Did you mean 'depends_on'?"


@pytest.mark.parametrize(
    ("spec", "line", "cause"),
    [
        ("domain: a\ndomain: b", 6, "'domain' is repeated; it is also on line 5"),
        ('domain: "hunter2\ncode: b', 5, "not valid YAML"),
        ("domain: hunter2: x", 5, "not valid YAML"),
        ("values:\n  a: *hunter2", 6, "no finished anchor"),
        ("domain: !hunter2", 5, "starts with !"),
        ("values: {a:hunter2}", 5, "space after the colon"),
        ("values:\n  a: [hunter2]", 6, "spec.values.a must be text"),
        ('domain: "hunter2\\0"', 5, "NUL"),
        ('domain: "hunter2\\ud800"', 5, "not valid YAML"),
        ("values:\n\u00a0\u00a0a: hunter2", 6, "no-break space"),
        ("domain:\u00a0hunter2\ncode: a", 5, "no-break space"),
        ("values: &a {<<: *a}", 5, "no finished anchor"),
        ("values: {<<: hunter2}", 5, "takes a map"),
        ("templates: [{name: web, enabled: no}]", 5, "must be true or false"),
        ("templates: hunter2", 5, "must be a list"),
        ("domain: " + "[" * 100_000, 5, "nested more than 64"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_faults_are_named_by_line_and_never_quoted(spec, line, cause):
    problem = only_error(cluster(spec))
    assert (problem.file, problem.line) == (CLUSTER, line)
    assert cause in problem.message
    assert "hunter2" not in problem.message


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "empty"),
        ("- a", 1, "must be a Cluster"),
        ("apiVersion: v1\nkind: ConfigMap", 1, "must be a Cluster"),
        (document("Template", "prod"), 2, "kind must be Cluster"),
        (document("Cluster", "prod").replace("/v1", "/v2"), 1, "apiVersion must be"),
        (document("Cluster", "prod") + "\tdomain: a", 5, "tab"),
        (document("Cluster", "prod") + "---\n" + document("Cluster", "other"), 6, "one Cluster"),
        (document("Cluster", "prod", "domain: café.example").encode("cp1252"), 5, "Save the file as UTF-8"),
        (b"#" * (limits.MAX_DOCUMENT_BYTES + 1), 1, "larger than 4 MiB"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_file_that_is_no_cluster(content, line, cause):
    problem = only_error({CLUSTER: content})
    assert problem.line == line
    assert cause in problem.message


def test_aliases_that_multiply_are_refused():
    levels = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    assert "Aliases add more than" in only_error({CLUSTER: "a0: &a0 [x]\n" + levels}).message


def test_aliases_cannot_nest_past_the_limit():
    levels = "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))
    assert "nested more than" in problems({CLUSTER: "a0: &a0 [x]\n" + levels})[0].message
