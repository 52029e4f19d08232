import json

import pytest
import yaml
from click.testing import CliRunner

from pilotage.cli.main import main
from pilotage.project.loading import load_project
from pilotage.project.resolving import resolve_cluster
from pilotage.project.scalars import seconds
from pilotage.render.cluster import render_cluster
from pilotage.render.renderer import MemoryCache, Renderer
from pilotage.sources.folder import read_folder

pytestmark = pytest.mark.corpus

VALID = """
    fixture-valid-project fixture-nginx-complete fixture-multi-cluster-project probe-dep-on-aliased-template
    probe-dep-on-instance probe-enabled-false probe-git-only probe-name-collision probe-namespace-override
    probe-nodelist probe-number-value probe-profile-requirement probe-scheduling-main probe-seed-secrets
    probe-yaml12-scalars probe-all-features
""".split()  # noqa: SIM905

INVALID = {
    "fixture-invalid-project": "Unknown template 'nonexistent'",
    "probe-missing-template": "Unknown template 'wbe'",
    "example-scheduling": "Unknown template 'database'",
    "example-scheduling-quoted": "Unknown template 'database'",
    "fixture-multi-instance-project": "is missing: there are no files",
    "example-selective-databases": "is missing: there are no files",
    "probe-bad-project-file": "flux_reconciliation_interval must be a duration",
    "probe-cycle": "cycle",
    "probe-missing-value": "missing a value for 'domain'",
    "probe-template-sources": "The source 'shared' cannot be fetched",
}


@pytest.fixture
def validate(corpus):
    def run(name, *options, severity="error"):
        result = CliRunner().invoke(
            main, ["validate", str(corpus / "kustodian" / name / "project"), "--json", *options]
        )
        problems = json.loads(result.stdout)["problems"]
        return result.exit_code, [each["message"] for each in problems if each["severity"] == severity]

    return run


@pytest.fixture
def load(corpus):
    return lambda name: load_project(read_folder(corpus / "kustodian" / name / "project"))


def render(project, cluster="prod"):
    return render_cluster(Renderer(project.tree, MemoryCache()), resolve_cluster(project, cluster))


def test_every_project_has_a_verdict(corpus):
    assert {folder.parent.name for folder in corpus.glob("kustodian/*/project")} == {*VALID, *INVALID}


@pytest.mark.parametrize("name", VALID)
def test_valid(name, validate):
    assert validate(name) == (0, [])


@pytest.mark.parametrize(("name", "cause"), INVALID.items())
def test_invalid_for_one_cause_alone(name, cause, validate):
    status, errors = validate(name)
    assert status == 1
    assert all(cause in error for error in errors)


def test_the_shop_has_no_problems(corpus):
    result = CliRunner().invoke(main, ["validate", str(corpus / "shop"), "--build", "--json"])
    assert json.loads(result.stdout) == {"problems": []}


def test_two_instances_give_the_same_deployment(validate):
    status, (error,) = validate("probe-all-features", "--build")
    assert status == 1
    assert "both give Deployment web/web-app" in error


def test_colliding_flux_names_warn(validate):
    assert "'a-b-c'" in validate("probe-name-collision", severity="warning")[1][0]


def test_what_the_probes_render(load):
    assert render(load("probe-enabled-false")) == []
    assert render(load("probe-namespace-override"))[-1]["metadata"]["namespace"] == "other"
    assert len(render(load("probe-scheduling-main"))[-1]["spec"]["template"]["spec"]["containers"]) == 1


def test_values_and_times_are_those_that_kustodian_gives(corpus, load):
    resolved = resolve_cluster(load("probe-all-features"), "p1")
    for instance in (each for each in resolved.instances if each.template):
        for own in instance.kustomizations:
            folder = corpus / "kustodian/probe-all-features/flux-1.15/templates" / instance.template
            spec = yaml.safe_load((folder / f"{instance.name}-{own.name}.yaml").read_text())["spec"]
            plain = {name: value.text for name, value in own.values.items() if not value.is_secret}
            assert plain.items() <= spec["postBuild"]["substitute"].items()
            assert (own.timeout, own.retry_interval) == (seconds(spec["timeout"]), seconds(spec["retryInterval"]))
            assert f"./{own.path}" == spec["path"]
