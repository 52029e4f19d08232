import subprocess
import sys

import pytest

from tests.policy.assets.modules import build, of_kind, pilotage


def run_tests(folder, *arguments):
    command = [sys.executable, "-m", "pilotage", "policy", "test", *arguments]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)


def test_a_new_module_passes_its_tests_and_builds(tmp_path):
    assert pilotage("policy", "init", tmp_path / "Shop Rules").exit_code == 0
    done = run_tests(tmp_path, "Shop Rules")
    assert (done.returncode, "2 passed" in done.stdout) == (0, True), done.stdout
    (deployment,) = of_kind(build(tmp_path / "Shop Rules/policies.py"), "Deployment")
    assert deployment["metadata"]["name"] == "policy-shop-rules-admission"


def test_options_reach_pytest_and_a_failure_is_the_commands(tmp_path):
    pilotage("policy", "init", tmp_path)
    module = tmp_path / "policies.py"
    module.write_text(module.read_text().replace("request.deny(", "request.warn("))
    done = run_tests(tmp_path, "-k", "latest")
    assert (done.returncode, "1 failed, 1 deselected" in done.stdout) == (1, True), done.stdout


@pytest.mark.parametrize("name", ["policies.py", "test_policies.py"])
def test_init_never_overwrites(tmp_path, name):
    (tmp_path / name).write_text("mine")
    done = pilotage("policy", "init", tmp_path)
    assert (done.exit_code, "nothing was written" in done.output) == (1, True)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {name: "mine"}


def test_it_says_how_to_install_pytest(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pytest", None)
        done = pilotage("policy", "test")
    assert (done.exit_code, "-m pip install pytest" in done.output) == (1, True)
