"""`render` and `validate`, with no server."""

import json
import os
import subprocess

import pytest
from click.testing import CliRunner

from pilotage import kyaml, programs
from pilotage.cli.main import main
from pilotage.sources import limits
from tests.bases.projects import KUSTOMIZATION, config_map, library_files, naming
from tests.support.git import ENVIRONMENT
from tests.support.projects import cluster_files, tree_of


@pytest.fixture
def run(tmp_path):
    def run_on(files, command, *options):
        for path, content in (tree_of(files) if files else {}).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        options = ("--json", *options) if command == "validate" else ("--cluster=staging", "--format=json", *options)
        return CliRunner().invoke(main, [command, str(tmp_path), *options], catch_exceptions=False)

    return run_on


def data(objects):
    return {each["metadata"]["name"]: each["data"] for each in objects if each["kind"] == "ConfigMap"}


def problems(result):
    return json.loads(result.stdout)["problems"]


def test_it_renders_what_kustomize_builds_when_that_fetches_for_itself(run, library, repo, web, tmp_path):
    web.pages["/crds.yaml"] = 200, config_map("from-web").encode()
    web.pages["/patch.yaml"] = 200, config_map("prod-map", "patched").encode()
    web.pages["/board.json"] = 200, b'{"panels": []}'
    repo.commit(
        {
            "kustomization.yaml": f"resources: ['{library.url}//deploy/prod?ref=main', '{web.url}/crds.yaml']",
            "extra/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
            "configMapGenerator: [{name: extra, envs: [a.env]}]",
            "extra/a.env": "A=1\n",
        }
    )
    files = naming(
        repo.url,
        components=[f"git::{repo.url}/extra"],
        patches=[{"path": f"{web.url}/patch.yaml"}],
        configMapGenerator=[{"name": "boards", "files": [f"{web.url}/board.json"]}],
    )

    rendered = data(json.loads(run(files, "render").stdout))

    environment = ENVIRONMENT | {"PATH": f"{programs.locate('git').parent}:{os.defpath}"}
    command = [programs.locate("kustomize"), "build", (tmp_path / KUSTOMIZATION).parent]
    built = subprocess.run(command, env=environment, capture_output=True, check=True, timeout=60).stdout
    assert rendered == data(kyaml.load_all(built))
    assert (len(rendered), rendered["prod-map"]) == (4, {"a": "patched"})
    assert problems(run(None, "validate", "--build")) == []


def test_a_copy_is_kept_until_a_refresh_and_outlasts_an_outage(run, library):
    run(naming(f"{library.url}//deploy/prod"), "render")
    library.commit(library_files("hi"))

    assert '"hello"' in run(None, "render").stdout
    assert '"hi"' in run(None, "render", "--refresh").stdout
    library.down = True
    stale = run(None, "render", "--refresh")
    assert '"hi"' in stale.stdout
    assert f"The last copy of the remote base {library.url}//deploy/prod is used" in stale.stderr


def test_a_failure_is_an_error_only_where_a_cluster_needs_the_base(run, library):
    files = naming("objects.yaml", f"{library.url}//deploy/prod?ref=gone") | {
        "old/Kustomization": f"bases: ['{library.url}//unused']"
    }

    (problem,) = problems(run(files, "validate"))
    assert (problem["severity"], problem["file"], problem["line"]) == ("error", KUSTOMIZATION, 3)
    assert "has no branch or tag 'gone'" in problem["message"]
    assert [each["severity"] for each in problems(run(files | cluster_files("staging"), "validate"))] == ["warning"]


def test_a_folder_with_no_kustomization_and_an_instances_own_path_are_searched(run, library):
    base = f"resources: ['{library.url}//deploy/%s']"
    files = naming() | {"templates/web/app/one/kustomization.yaml": base % "prod", "other/Kustomization": base % "base"}
    del files[KUSTOMIZATION]
    assert list(data(json.loads(run(files, "render").stdout))) == ["prod-map"]

    instance = {"name": "web", "kustomizations": {"app": {"path": "/other"}}}
    assert list(data(json.loads(run(cluster_files("staging", instance), "render").stdout))) == ["map"]


def test_a_base_reads_nothing_of_the_project_and_may_not_go_round(run, repo):
    repo.commit(
        {
            "out/kustomization.yaml": "resources: [../../../../templates/web/app/objects.yaml]",
            "round/kustomization.yaml": f"resources: ['{repo.url}//round']",
        }
    )
    for folder, cause in (("out", "is outside the remote base's repository"), ("round", "cycle detected")):
        (problem,) = problems(run(naming(f"{repo.url}//{folder}"), "validate", "--build"))
        assert cause in problem["message"]


@pytest.mark.parametrize(("limit", "cause"), [("MAX_BASES", "at most 2 remote"), ("MAX_BASE_DEPTH", "too deep")])
def test_bases_inside_bases_have_limits(run, repo, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 2)
    repo.commit({f"{at}/kustomization.yaml": f"resources: ['{repo.url}//{at + 1}']" for at in range(4)})

    (problem,) = problems(run(naming(f"{repo.url}//0"), "validate"))

    assert f"{repo.url}//2 cannot be fetched" in problem["message"]
    assert cause in problem["message"]
