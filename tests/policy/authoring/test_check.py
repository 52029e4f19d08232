"""`pilotage policy check`."""

import json

import pytest
from click.testing import CliRunner

from pilotage import kyaml
from pilotage.cli.main import main
from tests.support.plans import App, deployment
from tests.support.policies import NO_LATEST, module
from tests.support.projects import cluster_files, document

LATEST = kyaml.dump(deployment(image="app:latest"))


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments, stdin=None):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, ["policy", "check", *arguments], input=stdin, catch_exceptions=False)

    return run


def test_rules_and_a_module_judge_a_folder(check):
    files = {
        "app/web.yaml": LATEST.replace("\n", "\r\n").encode("utf-16"),
        "app/fine.json": json.dumps(deployment("fine")),
        "app/kustomization.yaml": "resources: [web.yaml]",
        "tags.yaml": "pack: no-latest-tag",
        "teams.py": "TEAM = 'shop'",
        "house.py": module(
            'import teams\nguard.when("Pod").created().mutate(lambda r: r.set_label("team", teams.TEAM))'
        ),
    }

    result = check(files, "app", "-p", "tags.yaml", "-p", "house.py", "--json")

    assert [(each["file"], each["policy"], each["effect"]) for each in json.loads(result.stdout)["findings"]] == [
        ("app/fine.json", "house.guard", "applied"),
        ("app/web.yaml", "house.guard", "applied"),
        ("app/web.yaml", "tags", "block"),
    ]
    assert (result.exit_code, result.stderr) == (1, "Objects checked: 2. Blocked: 1.\n")


def test_a_warning_does_not_fail_it(check):
    result = check(
        {"r.yaml": document("Policy", "tags", NO_LATEST | {"mode": "warn"})}, "-", "-p", "r.yaml", stdin=LATEST
    )

    assert (result.exit_code, result.stdout.startswith("-: warning: Deployment default/web: tags: ")) == (0, True)


def test_a_project_is_rendered_and_judged_by_its_own_rules(check):
    files = {"kustodian.yaml": document("Project", "shop"), "policies/a.yaml": document("Policy", "tags", NO_LATEST)}
    files |= cluster_files("lab", "web") | App(deployment(image="app:${tag}"), variables={"tag": "latest"}).files(
        "web", "a"
    )

    result = check(files, ".", "--cluster", "lab")

    assert (result.exit_code, result.stdout.startswith("lab: blocked: Deployment a/web: tags: ")) == (1, True)


@pytest.mark.parametrize(
    ("rule", "objects", "words"),
    [
        ("pack: no-latest", LATEST, "r.yaml:1"),
        ("", LATEST, "holds no rule"),
        ("pack: no-latest-tag", "", "no Kubernetes object"),
        ("pack: no-latest-tag", "a: b: c", "o.yaml:1"),
    ],
)
def test_nothing_passes_for_want_of_a_rule_or_an_object(check, rule, objects, words):
    result = check({"r.yaml": rule, "o.yaml": objects}, "o.yaml", "-p", "r.yaml")

    assert (result.exit_code, words in result.stderr) == (1, True), result.stderr
