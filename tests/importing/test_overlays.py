import subprocess

import pytest

from pilotage import kyaml, programs
from tests.importing.trees import Imported, component, config, deployment, keyed, kustomization, thing, write


def app(folder, name="web"):
    return {f"{folder}/kustomization.yaml": kustomization("app.yaml"), f"{folder}/app.yaml": deployment(name)}


def overlays(base, *folders, **fields):
    return {
        f"{folder}/kustomization.yaml": kustomization("../" * (folder.count("/") + 1) + base, **fields)
        for folder in folders
    }


def test_overlays_become_clusters_that_render_what_kustomize_builds(tmp_path):
    parts = {"components": ["../../../../shared/parts/metrics"], "namespace": "live", "namePrefix": "live-"}
    files = {
        **app("lib/web"),
        **app("apps/api/base", "api"),
        **overlays("lib/web", "apps/web/overlays/staging", namespace="test"),
        **overlays("lib/web", "apps/web/overlays/production", **parts),
        **overlays("apps/api/base", "apps/api/overlays/production", namespace="live"),
        "shared/parts/metrics/kustomization.yaml": component(configMapGenerator=[{"name": "m", "files": ["run.sh"]}]),
        "shared/parts/metrics/run.sh": "echo ${HOME}\n",
        "shared/parts/unused/kustomization.yaml": component(),
        "apps/api/base/forgotten.yaml": config(),
    }

    imported = Imported(files)

    assert imported.instances == {"production": ["api", "web"], "staging": ["web"]}
    assert imported.project.templates.keys() == {"api", "web"}
    command = [programs.locate("kustomize"), "build"]
    for cluster, names in imported.instances.items():
        folders = [write(tmp_path, files) / f"apps/{name}/overlays/{cluster}" for name in names]
        built = [each for folder in folders for each in kyaml.load_all(subprocess.check_output([*command, folder]))]
        assert imported.render(cluster) == keyed(built)
    assert imported.listed == {"apps/api/base/forgotten.yaml", "shared/parts/unused/kustomization.yaml"}


@pytest.mark.parametrize(
    ("files", "instances"),
    [
        (app("."), {"default": ["shop"]}),
        (app("apps/web") | app("apps/api", "api"), {"default": ["api", "web"]}),
        (app("web") | {"loose/a.yaml": config()}, {"default": ["web", "shop"]}),
        (app("base") | overlays("base", "blue", "green"), {"blue": ["shop"], "green": ["shop"]}),
        (app("base") | overlays("base", "clusters/edge", "clusters/core"), {"core": ["shop"], "edge": ["shop"]}),
        (app("base") | overlays("base", "envs/prod/eu", "envs/prod/us"), {"prod-eu": ["shop"], "prod-us": ["shop"]}),
        (
            app("base") | overlays("base", "overlays/staging") | overlays("overlays/staging", "overlays/prod"),
            {"prod": ["shop"], "staging": ["shop"]},
        ),
        (
            app("base") | overlays("base", "apps/a", namePrefix="a-") | overlays("base", "apps/b", namePrefix="b-"),
            {"default": ["a", "b"]},
        ),
        (
            app("base") | overlays("base", "overlays/dev", "overlays/prod") | app("monitoring", "m"),
            {"dev": ["monitoring", "shop"], "prod": ["monitoring", "shop"]},
        ),
    ],
)
def test_folders_say_which_are_clusters_and_which_are_apps(files, instances):
    imported = Imported({path.removeprefix("./"): content for path, content in files.items()})

    assert imported.instances == instances
    assert all(len(imported.render(cluster)) == len(names) for cluster, names in instances.items())


def test_clusters_can_be_renamed():
    imported = Imported(app("base") | overlays("base", "clusters/a", "clusters/b"), cluster_names={"a": "north"})

    assert [(each.found_as, each.name) for each in imported.result.clusters] == [("a", "north"), ("b", "b")]
    assert imported.project.clusters.keys() == {"north", "b"}


def test_an_app_that_does_not_build_is_switched_off_with_its_cause():
    imported = Imported(app("web") | {"chart/kustomization.yaml": kustomization(helmCharts=[{"name": "a"}])})

    assert imported.render().keys() == {"Deployment default/web"}
    assert "The instance chart is switched off" in imported.said("chart/kustomization.yaml")
    assert "helmCharts" in imported.said("chart/kustomization.yaml")


def test_an_object_that_two_apps_give_goes_to_one():
    files = {}
    for name in ("api", "web"):
        files[f"{name}/kustomization.yaml"] = kustomization("app.yaml", namespace="shop")
        files[f"{name}/app.yaml"] = [thing("Namespace", "any"), config("shared"), deployment(name)]

    imported = Imported(files)

    assert len(imported.render()) == 4
    assert imported.needs("web") == {"api"}
    assert "ConfigMap shop/shared" in imported.said("web/kustomization.yaml")


def test_ciphertext_in_a_generator_is_never_deployed(sops):
    files = {
        "keys/kustomization.yaml": kustomization(secretGenerator=[{"name": "keys", "envs": ["keys.env"]}]),
        "keys/keys.env": sops.encrypt("PIN=1234\n", name="keys.env"),
    }

    imported = Imported(app("web") | files)

    assert imported.render().keys() == {"Deployment default/web"}
    assert "is not decrypted" in imported.said("keys/keys.env")
