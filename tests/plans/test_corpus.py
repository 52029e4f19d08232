"""Real projects, from `pilotage upload` to kubectl, on a real `pilotage up`."""

import contextlib
import os
import subprocess

import pytest

from pilotage.cli.api import Api
from pilotage.local.children import Children
from pilotage.local.ports import free_ports
from tests.support.access import eventually
from tests.support.lab import LabWithKubectl
from tests.support.server import PILOTAGE, Command, apply_plan

pytestmark = pytest.mark.corpus

TOKEN = "a-token-for-the-corpus-tests"


@pytest.fixture
def server(tmp_path):
    (port,) = free_ports(1)
    environment = {"PILOTAGE_HOME": str(tmp_path / "home"), "PILOTAGE_BOOTSTRAP_TOKEN": TOKEN}
    with Command([*PILOTAGE, "up", "--port", str(port)], tmp_path / "up", environment) as command:
        command.expect("Ctrl-C")
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def empty_cluster(folder):
    folder.mkdir()
    with Children(folder) as children:
        lab = LabWithKubectl(children)
        lab.wait_ready()
        lab.start_controllers()
        yield lab


def jsonpath(lab, namespace, name, path):
    return lab.kubectl("get", "-n", namespace, name, "-o", f"jsonpath={{{path}}}")


@pytest.mark.parametrize(
    ("folder", "clusters"),
    [
        (
            "shop",
            {
                "staging": (53, "shop", "deployment/frontend", ".status.readyReplicas", "1"),
                "production": (57, "shop", "deployment/frontend", '..env[?(@.name=="RELEASE")].value', "1.10"),
            },
        ),
        (
            "kustodian/fixture-nginx-complete/project",
            {"local": (4, "nginx", "deployment/nginx", ".status.readyReplicas", "3")},
        ),
        (
            "kustodian/fixture-multi-cluster-project/project",
            {
                "staging": (4, "database", "statefulset/postgres", "..requests.storage", "10Gi"),
                "production": (4, "web-app", "deployment/web-app", ".status.readyReplicas", "5"),
            },
        ),
    ],
)
def test_a_real_project_is_planned_applied_and_then_has_nothing_to_do(corpus, server, tmp_path, folder, clusters):
    environment = {**os.environ, "PILOTAGE_URL": server, "PILOTAGE_TOKEN": TOKEN}
    subprocess.run([*PILOTAGE, "upload", corpus / folder], env=environment, check=True)
    api = Api(server, TOKEN)

    for name, (objects, *where, expected) in clusters.items():
        with empty_cluster(tmp_path / name) as lab:
            api.call("PUT", f"clusters/{name}/credentials/", json={"kubeconfig": lab.kubeconfig})

            applied = apply_plan(api, api.call("POST", "plans/", json={"cluster": name})["id"])

            assert (applied["status"], applied["error"], applied["summary"]["create"]) == ("applied", "", objects)
            assert jsonpath(lab, *where) == expected
            cluster = api.call("GET", f"clusters/{name}/")
            assert (cluster["pending"], cluster["drift"], cluster["health"]) == (False, "none", "healthy")
            for full in (False, True):
                path = f"plans/{api.call('POST', 'plans/', json={'cluster': name, 'full': full})['id']}/"
                second = eventually(lambda path=path: (plan := api.call("GET", path))["finished_at"] and plan)
                assert (second["status"], second["summary"]["unchanged"]) == ("empty", objects)
