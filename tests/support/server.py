"""`pilotage up` and `pilotage demo` as a user runs them: real commands, in processes of their own."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from pilotage.cli.api import Api
from pilotage.local.ports import free_ports
from tests.support.access import eventually
from tests.support.lab import kubectl

PILOTAGE = [sys.executable, "-m", "pilotage"]
PATIENCE = 240


@contextlib.contextmanager
def sign_in(url, password):
    """Give an HTTP client that has signed in as `admin` on the sign-in page."""
    with httpx.Client(base_url=url, timeout=PATIENCE) as browser:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/accounts/login/").text)[1]
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": token}
        assert browser.post("/accounts/login/", data=form).is_redirect
        yield browser


class Command:
    """A long-running command. Its descendants are found by a mark in the environment or by their working folder."""

    def __init__(self, command, folder, environment):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._output = folder / f"output-{uuid.uuid4().hex}"
        self._mark = f"PYTEST_COMMAND={self._output.name}"
        # With the broker of an earlier test, that test's worker would take this command's tasks.
        inherited = {name: value for name, value in os.environ.items() if name != "CELERY_BROKER_URL"}
        environment = {**inherited, "TMPDIR": str(folder), "PYTEST_COMMAND": self._output.name, **environment}
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGTERM)

    @property
    def output(self):
        return self._output.read_text()

    def expect(self, pattern):
        """Wait until the output matches, and return the match."""

        def search():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, f"The command ended without printing {pattern!r}:\n{self.output}"
            return match

        return eventually(search, patience=900)  # The command may have everything to download first.

    def stop(self, signal_number):
        self.process.send_signal(signal_number)
        return self.process.wait(PATIENCE)

    def processes(self):
        """Return the command line of each process that is still alive, by its id."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                marked = self._mark.encode() in (process / "environ").read_bytes()
                if marked or (process / "cwd").readlink().is_relative_to(self.folder):
                    found[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ").strip()
        return found


@dataclass
class Demo:
    command: Command
    url: str
    password: str
    token: str
    kubeconfigs: dict[str, Path]

    def api(self):
        return Api(self.url, self.token)

    def kubectl(self, cluster, *arguments, stdin=None):
        return kubectl(self.kubeconfigs[cluster], *arguments, stdin=stdin)


@contextlib.contextmanager
def running_demo(folder, pilotage=PILOTAGE, **environment):
    with Command([*pilotage, "demo", "--port", str(free_ports(1)[0])], folder, environment) as command:
        command.expect("Ctrl-C")
        shown = dict(re.findall(r"^  ([\w ]+): +(.+)$", command.output, re.MULTILINE))
        kubeconfigs = {name: Path(shown[name]) for name in ("staging", "production")}
        yield Demo(command, shown["Address"], shown["Password"], shown["API token"], kubeconfigs)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A fresh `pilotage demo` for each test module, with a ready plan for `staging` and for `production`."""
    with running_demo(tmp_path_factory.mktemp("demo")) as running:
        yield running


def apply_plan(api, plan_id):
    """Approve and apply a plan once it is ready, and return it as it ends."""
    path = f"plans/{plan_id}/"

    def past(*statuses):
        return eventually(lambda: (plan := api.call("GET", path))["status"] not in statuses and plan)

    plan = past("queued", "planning")
    assert plan["status"] == "ready", plan
    api.call("POST", f"{path}approve/", json={"confirm": []})
    api.call("POST", f"{path}apply/")
    return past("approved", "applying")
