import json
import stat

import pytest

from pilotage import kyaml
from tests.policy.assets.modules import EVERYTHING, IMAGE, build, helm, of_kind, pilotage, webhooks

AWKWARD = '''
TEXT = """{{ .Values.image }} {{ fail "read as a template" }} \t
---
ünïcode 🎉 \x7f"""
'''


@pytest.fixture
def module(tmp_path):
    (path := tmp_path / "shop.py").write_text(EVERYTHING)
    return path


def code_in(objects):
    return next(each["data"] for each in objects if each["metadata"]["name"] == "policy-shop-code")


def kept(module):
    return json.loads((module.with_name("dist") / "credentials.json").read_text())


def rendered(module, *arguments):
    return [each for each in kyaml.load_all(helm(module.parent, "template", "dist/chart", *arguments)) if each]


def by_name(objects):
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (AWKWARD, ["--pull-secret=login", "--replicas=3"]),
        (AWKWARD + "# <no value> ###ZARF_VAR_DOMAIN###\n", []),
        ("", ["--url=https://policies.example"]),
    ],
    ids=["templates", "rewritten", "url"],
)
def test_the_chart_passes_lint_and_gives_the_same_objects(module, text, arguments):
    module.write_text(EVERYTHING + text)
    objects = build(module, *arguments)
    assert "0 chart(s) failed" in helm(module.parent, "lint", "--strict", "dist/chart")
    assert by_name(rendered(module)) == by_name(each for each in objects if each["kind"] != "Namespace")
    assert code_in(objects) == {"shop.py": EVERYTHING + text}
    assert "###ZARF_" not in (module.with_name("dist") / "chart/files/objects.yaml").read_text()


def test_the_charts_values_reach_the_objects(module):
    (config := module.with_name("config.json")).write_text('{"auths": {"registry.example": {"auth": "the-login"}}}')
    build(module, "--pull-secret=old", "--docker-config", config)
    values = "image=other:2,pullSecret=new,admission.replicas=5,watcher.resources.limits.memory=1Gi,nodeSelector.pool=a"
    objects = rendered(module, "--set", values, "--set", "serviceMonitor.enabled=true,serviceMonitor.labels.release=p")

    admission, watcher = (each["spec"] for each in of_kind(objects, "Deployment"))
    pod = watcher["template"]["spec"]
    assert (admission["replicas"], watcher["replicas"]) == (5, 1)
    assert (pod["containers"][0]["image"], pod["containers"][0]["resources"]["limits"]) == (
        "other:2",
        {"memory": "1Gi"},
    )
    assert pod["imagePullSecrets"] == [{"name": "policy-shop-pull"}, {"name": "new"}]
    assert pod["nodeSelector"] == {"pool": "a"}
    monitors = of_kind(objects, "ServiceMonitor")
    services = [each["metadata"]["labels"] for each in of_kind(objects, "Service")]
    assert [each["spec"]["selector"]["matchLabels"] for each in monitors] == services
    assert monitors[0]["metadata"]["labels"]["release"] == "p"
    trusted = monitors[0]["spec"]["endpoints"][0]["tlsConfig"]["ca"]["configMap"]
    assert by_name(objects)["ConfigMap", trusted["name"]]["data"][trusted["key"]] == kept(module)["ca"]
    assert "the-login" not in json.dumps(kept(module))


def test_the_zarf_package_holds_the_chart_and_the_image(module):
    build(module, "--version=1.2.0", "--namespace=policies")
    (package,) = kyaml.load_all((module.with_name("dist") / "zarf.yaml").read_bytes())
    (component,) = package["components"]
    (chart,) = component["charts"]
    (own,) = kyaml.load_all((module.with_name("dist") / chart["localPath"] / "Chart.yaml").read_bytes())
    assert (package["kind"], component["required"], component["images"]) == ("ZarfPackageConfig", True, [IMAGE])
    assert (chart["namespace"], chart["version"], own["version"]) == ("policies", "1.2.0", "1.2.0")


def test_imported_and_included_files_go_along(module):
    files = {
        "lazily.py": "import json, lib.teams\n",
        "lib/__init__.py": "",
        "lib/teams.py": "from . import names\nfrom .deep.er import thing\n",
        "lib/names.py": "import lazily\n",
        "lib/deep/er.py": "thing = 1\n",
        "teams.json": "{}",
    }
    for name, text in {**files, "test_shop.py": "", "lib/unused.py": ""}.items():
        (module.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (module.parent / name).write_text(text)
    module.write_text(EVERYTHING + "def later():\n    import lazily\n")
    objects = build(module, "--include", module.with_name("teams.json"))
    volume = of_kind(objects, "Deployment")[0]["spec"]["template"]["spec"]["volumes"][0]
    mounted = {each["path"]: code_in(objects)[each["key"]] for each in volume["configMap"]["items"]}
    assert mounted == {**files, "shop.py": module.read_text()}


def test_a_second_build_changes_nothing(module):
    assert build(module) == build(module)


@pytest.mark.parametrize(
    ("argument", "changed"),
    [
        ("--rotate=certificate", {"certificate", "key"}),
        ("--namespace=moved", {"certificate", "key"}),
        ("--rotate=all", {"certificate", "key", "token", "ca", "ca_key", "issued"}),
    ],
)
def test_credentials_are_replaced_only_as_far_as_needed(module, argument, changed):
    build(module)
    before = kept(module)
    build(module, argument)
    assert {name for name, value in kept(module).items() if value != before[name]} == changed


def test_keys_are_for_their_owner_alone_and_never_printed(module):
    build(module)
    (output := module.with_name("dist")).joinpath("manifests.yaml").chmod(0o644)
    done = pilotage("policy", "build", module, "--image", IMAGE, "--output", output)
    assert {stat.S_IMODE(each.stat().st_mode) for each in output.rglob("*") if each.is_file()} == {0o600}
    assert "do not commit it" in done.output
    assert kept(module)["token"] not in done.output


def test_modes_reach_the_pods_and_the_webhooks(module):
    objects = build(module, "--mode=rules=warn")
    assert json.loads(by_name(objects)["ConfigMap", "policy-shop-modes"]["data"]["modes.json"])["modes"] == {
        "rules": "warn"
    }
    assert [each["failurePolicy"] for each in webhooks(objects)] == ["Ignore"]


@pytest.mark.parametrize(
    ("argument", "remedy"),
    [
        ("--image=", "Give --image"),
        ("--mode=rulez=warn", "It has: rules"),
        ("--mode=rules=loud", "enforce, warn, audit, off"),
        ("--version=latest", "such as 1.2.0"),
        (f"--include={__file__}", "Move it there"),
    ],
)
def test_a_refused_build_writes_nothing(module, argument, remedy):
    done = pilotage("policy", "build", module, "--image", IMAGE, "--output", module.with_name("dist"), argument)
    assert done.exit_code != 0
    assert remedy in done.output
    assert not module.with_name("dist").exists()


def test_a_folder_with_other_files_is_left_alone(module):
    done = pilotage("policy", "build", module, "--image", IMAGE, "--output", module.parent)
    assert "Give a new folder" in done.output
    assert list(module.parent.iterdir()) == [module]


@pytest.mark.parametrize(
    ("damage", "remedy"),
    [
        ({"module": "bank"}, "a folder of its own"),
        ({"ca_key": "lost"}, "Restore it"),
        ({"certificate": 1}, "Restore it"),
    ],
)
def test_credentials_that_cannot_be_used_are_not_written_over(module, damage, remedy):
    build(module)
    damaged = kept(module) | damage
    (module.with_name("dist") / "credentials.json").write_text(json.dumps(damaged))
    done = pilotage("policy", "build", module, "--image", IMAGE, "--output", module.with_name("dist"))
    assert remedy in done.output
    assert kept(module) == damaged
