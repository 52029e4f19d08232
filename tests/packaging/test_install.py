"""Each way of installing, away from this checkout, ends in a working demo."""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.access import eventually
from tests.support.server import apply_plan, running_demo, sign_in

pytestmark = pytest.mark.packaging


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def pip_install(folder, requirement, pins):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", f"--constraint={pins}", requirement)
    return folder / "bin/pilotage"


def check_demo(folder, pilotage, **environment):
    with running_demo(folder, [pilotage], **environment) as demo:
        with sign_in(demo.url, demo.password) as browser:
            for path in ("/", "/admin/"):
                page = browser.get(path).raise_for_status()
                files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
                assert {browser.get(file).status_code for file in files} == {200}
        with demo.api() as api:
            plans = api.call("GET", "plans/")["results"]
            (plan,) = [plan for plan in plans if (plan["cluster"], plan["status"]) == ("staging", "ready")]
            assert apply_plan(api, plan["id"])["status"] == "applied"
        assert demo.kubectl("staging", "get", "deployments", "--all-namespaces", "--output=name")

        assert demo.command.stop(signal.SIGINT) == 0
        eventually(lambda: not demo.command.processes())
        return demo.command.output


def test_from_a_wheel(copy_checkout, pytestconfig, tmp_path):
    source = copy_checkout(tmp_path / "source")
    run(sys.executable, "-m", "build", f"--outdir={tmp_path}", source)  # The wheel is built from the sdist.
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("pilotage-*.whl")

    pilotage = pip_install(tmp_path / "venv", wheel, pytestconfig.rootpath / "requirements.txt")

    check_demo(tmp_path / "elsewhere", pilotage)


def test_from_a_git_url(copy_checkout, pytestconfig, tmp_path):
    source = copy_checkout(tmp_path / "source")
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test", cwd=source)

    pilotage = pip_install(tmp_path / "venv", f"git+{source.as_uri()}", pytestconfig.rootpath / "requirements.txt")
    shutil.rmtree(source)

    check_demo(tmp_path / "elsewhere", pilotage)


def test_with_run_on_a_machine_that_has_only_python(copy_checkout, tmp_path):
    checkout = copy_checkout(tmp_path / "my checkout")
    machine = {
        "PATH": "/usr/bin:/bin",
        "PYTHON": str(Path(sys.base_prefix, "bin/python3")),
        "PILOTAGE_PROGRAMS": str(tmp_path / "my programs"),
    }

    output = check_demo(tmp_path / "elsewhere", checkout / "run", **machine)

    assert "Installing the packages in requirements.txt" in output
    assert run(checkout / "run", "--version").stderr == ""
    with (checkout / "requirements.txt").open("a") as pins:
        pins.write("iniconfig\n")
    assert len(run(checkout / "run", "--version").stderr.splitlines()) == 2
    run(checkout / ".venv/bin/python", "-c", "import iniconfig")
    with (checkout / "requirements.txt").open("a") as pins:
        pins.write("not a requirement\n")
    failed = subprocess.run([checkout / "run", "--version"], capture_output=True, text=True)
    assert (failed.returncode, "Invalid requirement" in failed.stderr) == (1, True)
