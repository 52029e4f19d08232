"""Real control planes and a real Redis, each started once and shared by the tests that ask for it."""

import subprocess
import uuid
from contextlib import contextmanager

import pytest

from pilotage import programs
from pilotage.local.children import Children
from pilotage.local.lab import Lab
from pilotage.local.redis import start_redis


def kubectl(kubeconfig_path, *arguments, stdin=None):
    """Run kubectl and return its output, failing the test if it fails."""
    options = [f"--kubeconfig={kubeconfig_path}", f"--cache-dir={kubeconfig_path.parent / 'kubectl-cache'}"]
    done = subprocess.run(
        [programs.locate("kubectl"), *options, *arguments], input=stdin, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, f"kubectl {' '.join(map(str, arguments))}: {done.stderr}"
    return done.stdout


class LabWithKubectl(Lab):
    def kubectl(self, *arguments, stdin=None):
        return kubectl(self.kubeconfig_path, *arguments, stdin=stdin)


@contextmanager
def running_lab(folder):
    """A control plane whose pods are reported ready."""
    with Children(folder) as children:
        lab = LabWithKubectl(children)
        lab.wait_ready()
        lab.start_controllers()
        yield lab


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture(scope="session")
def other_lab(tmp_path_factory):
    """A second control plane, with no controllers."""
    with Children(tmp_path_factory.mktemp("other-lab")) as children:
        lab = LabWithKubectl(children)
        lab.wait_ready()
        yield lab


@pytest.fixture
def namespace():
    """The name of a namespace that no other test uses. It is not created."""
    return f"test-{uuid.uuid4().hex[:10]}"


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with Children(tmp_path_factory.mktemp("redis")) as children:
        yield start_redis(children)
