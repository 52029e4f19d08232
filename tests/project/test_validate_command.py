import json

import pytest
from click.testing import CliRunner

from pilotage.cli.main import main
from tests.project.builders import CLUSTER, CONFIG_MAP, TEMPLATE, cluster, template, tree


@pytest.fixture
def validate(tmp_path):
    def run(*parts, options=("--json",), folder="."):
        for path, content in tree(*parts).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        return CliRunner().invoke(main, ["validate", str(tmp_path / folder), *options], catch_exceptions=False)

    return run


def found(result):
    return json.loads(result.stdout)["problems"]


def test_a_valid_project_from_a_folder_inside_it(validate):
    result = validate(folder="templates/web")
    assert (result.exit_code, found(result)) == (0, [])


def test_an_error_as_json(validate):
    result = validate(cluster("templates: [{name: wbe}]"))
    message = "Unknown template 'wbe'. Did you mean 'web'?"
    assert (result.exit_code, found(result)) == (
        1,
        [{"severity": "error", "file": CLUSTER, "line": 5, "message": message}],
    )


def test_a_warning_as_text(validate):
    result = validate(cluster("domian: a"), options=())
    assert result.exit_code == 0
    assert result.stdout == f"{CLUSTER}:5: warning: Unknown key 'domian' has no effect. Did you mean 'domain'?\n"
    assert result.stderr == "The project is valid: 0 errors, 1 warning.\n"


def test_a_folder_that_is_no_project_is_a_problem_too(validate):
    result = validate({"kustodian.yaml": None})
    assert (result.exit_code, [each["file"] for each in found(result)]) == (1, ["kustodian.yaml"])


def test_build_reports_each_failure_once_at_the_best_file(validate):
    spec = "templates: [{name: web}, {name: db}]"
    parts = [
        template("db"),
        cluster(spec),
        cluster(spec, "test"),
        {"templates/db/app/settings.yaml": "a: 1\nb: c: d"},
        {"templates/web/app/settings.yaml": CONFIG_MAP + "data: {a: '${unset}'}"},
    ]
    assert validate(*parts).exit_code == 0
    result = validate(*parts, options=("--json", "--build"))
    unset, broken = found(result)
    assert result.exit_code == 1
    assert (unset["file"], unset["line"]) == (TEMPLATE, 6)
    assert "the variable unset has no value" in unset["message"]
    assert unset["message"].endswith("(On prod, test.)")
    assert (broken["file"], broken["line"]) == ("templates/db/app/settings.yaml", 2)


def test_build_finds_two_instances_that_give_one_object(validate):
    (problem,) = found(
        validate(cluster("templates: [{name: web}, {name: b, template: web}]"), options=("--json", "--build"))
    )
    assert problem["file"] == CLUSTER
    assert "both give ConfigMap default/settings" in problem["message"]
