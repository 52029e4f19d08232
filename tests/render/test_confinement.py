"""A template may be hostile. Its build reads only the revision, reaches no network and runs no program."""

import json
import sys

import pytest

from pilotage import kyaml
from pilotage.render import kustomize
from pilotage.render.inputs import BuildInput, collect
from pilotage.render.result import RenderError
from tests.render.rendering import manifest, render, tree


def config(kind, api_version="builtin", **fields):
    return kyaml.dump(manifest(kind, "a", api_version, **fields))


def naming(path):
    """Each way in which a kustomization can name a file or a folder."""
    for field in ("resources", "bases", "components", "crds", "configurations", "patchesStrategicMerge", "ReSources"):
        yield {field: [path]}
    for field in ("generators", "transformers", "validators"):
        yield {field: [path]}
    for field in ("patches", "patchesJson6902", "replacements"):
        yield {field: [{"path": path}]}
    yield {"patches": [{"PATH": path}]}
    yield {"openapi": {"path": path}}
    for sources in ({"files": [path]}, {"files": [f"key={path}"]}, {"envs": [path]}, {"env": path}):
        yield {"configMapGenerator": [sources]}
        yield {"secretGenerator": [sources]}
        yield {"generators": [config("SecretGenerator", **sources)]}
    yield {"transformers": [config("PatchTransformer", path=path)]}
    yield {"transformers": [config("PatchStrategicMergeTransformer", paths=[path])]}
    yield {"transformers": [config("ReplacementTransformer", replacements=[{"path": path}])]}
    yield {"transformers": [config("ValueAddTransformer", targetFilePath=path)]}


def refusal(kustomization, **files):
    """These are refused before kustomize is started."""
    with pytest.raises(RenderError) as caught:
        collect(tree({"app/kustomization.yaml": kustomization, **files}), "app", lambda _: None)
    return str(caught.value)


def test_no_field_may_leave_the_revision(tmp_path):
    for path in (str(tmp_path / "outside.yaml"), "../../outside.yaml", "a/../../../outside.yaml"):
        for kustomization in naming(path):
            assert f"{path} is outside the project" in refusal(kustomization), kustomization


@pytest.mark.parametrize(
    "address", ["https://user:hunter2@127.0.0.1/a.yaml?token=hunter2", "git@127.0.0.1:a/b", "file:///a/b.git//c"]
)
def test_no_field_may_be_remote(address):
    for kustomization in naming(address):
        message = refusal(kustomization)
        assert "is remote" in message, kustomization
        assert "hunter2" not in message


@pytest.mark.parametrize(
    ("kustomization", "cause"),
    [
        ({"helmCharts": [{"name": "a"}]}, "`helmCharts` is not supported"),
        ({"generators": [config("HelmChartInflationGenerator")]}, "`HelmChartInflationGenerator` is not supported"),
        ({"generators": [config("ksops", "viaduct.ai/v1")]}, "ksops a is an exec or container plugin"),
        ({"transformers": ["../patched"]}, "may only list `resources`"),
        ({"transformers": ["../loop"]}, "listed twice"),
        ({"transformers": [config("PatchTransformer", **{"<<": {"path": "/a"}})]}, "a key called `<<`"),
    ],
)
def test_helm_and_plugins_are_refused_by_name(kustomization, cause):
    files = {"patched/kustomization.yaml": {"patches": [{}]}, "loop/kustomization.yaml": {"resources": ["."]}}
    assert cause in refusal(kustomization, **files)


def test_kustomize_itself_refuses_a_file_that_the_checks_missed(tmp_path):
    (tmp_path / "outside.yaml").write_text(kyaml.dump(manifest("ConfigMap")))
    unchecked = {"app/kustomization.yaml": {"resources": [str(tmp_path / "outside.yaml")]}}
    with pytest.raises(RenderError, match="is not in or below"):
        kustomize.build(BuildInput(tree({}), "app", unchecked, {}))


def test_inline_text_cannot_be_taken_for_a_url():
    files = {"app/kustomization.yaml": {"patchesStrategicMerge": ["http://127.0.0.1:65536/#: a\n"]}}
    with pytest.raises(RenderError, match="no such file"):
        render(files)


@pytest.fixture
def in_place_of_kustomize(tmp_path, monkeypatch):
    kustomize.version()

    def install(code):
        program = tmp_path / "kustomize"
        program.write_text(f"#!{sys.executable}\nimport json, os, pathlib, time\n{code}")
        program.chmod(0o700)
        monkeypatch.setattr(kustomize, "locate", lambda _: program)

    return install


def test_it_sees_only_its_input_and_none_of_our_environment(in_place_of_kustomize, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "hunter2")
    in_place_of_kustomize(
        "files = sorted(str(path) for path in pathlib.Path('..').rglob('*.*'))\n"
        "print(json.dumps({'files': files, 'environment': dict(os.environ)}))"
    )
    files = {"app/kustomization.yaml": {"resources": ["a.yaml"]}, "app/a.yaml": "", "app/b.yaml": "", "other.yaml": ""}
    [seen] = kustomize.build(collect(tree(files), "app", lambda _: None))
    assert seen["files"] == ["../app/a.yaml", "../app/kustomization.yaml"]
    assert seen["environment"]["PATH"] == ""
    assert "hunter2" not in json.dumps(seen)


def test_a_slow_build_is_stopped(in_place_of_kustomize, monkeypatch):
    in_place_of_kustomize("time.sleep(600)")
    monkeypatch.setattr(kustomize, "TIME_LIMIT", 0.1)
    with pytest.raises(RenderError, match=r"stopped after 0\.1 seconds"):
        render({"app/slow.yaml": ""})


@pytest.mark.parametrize("limit", ["MAX_INPUT", "MAX_OUTPUT"])
def test_a_huge_build_is_stopped(monkeypatch, limit):
    monkeypatch.setattr(kustomize, limit, 2**20)
    with pytest.raises(RenderError, match="more than 1 MiB"):
        render({"app/a.yaml": manifest("ConfigMap", data={"a": "x" * 2**20})})
