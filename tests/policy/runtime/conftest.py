import contextlib
import itertools
import uuid
from functools import partial
from pathlib import Path

import pytest

from tests.support.access import CONFIG_MAPS, connect, manifest, put
from tests.support.policy_server import serving

MODULES = Path(__file__).with_name("modules")


class House:
    """A namespace of its own, and replicas of modules/house.py for it."""

    def __init__(self, stack, lab, folder):
        self._stack, self._lab, self._folders = stack, lab, (folder / str(each) for each in itertools.count())
        self.namespace, self.kube = f"test-{uuid.uuid4().hex[:10]}", stack.enter_context(connect(lab.kubeconfig))
        self.finalizer, self.lease = f"{self.namespace}.policy.pilotage.dev/house", f"{self.namespace}.watcher"
        put(self.kube, manifest("v1", "Namespace", "", self.namespace))

    def start(self, *options, kubeconfig=None, wait=True, **environment):
        (folder := next(self._folders)).mkdir()
        (folder / "kubeconfig").write_text(kubeconfig or self._lab.kubeconfig)
        options = "--kubeconfig=kubeconfig", f"--namespace={self.namespace}", *options
        # A busy machine must not cost a replica its lease.
        environment = {"NAMESPACE": self.namespace, "PILOTAGE_POLICY_LEASE_SECONDS": "60"} | environment
        return self._stack.enter_context(serving(folder, MODULES / "house.py", *options, wait=wait, **environment))

    def config_map(self, name, *labels, **data):
        wanted = manifest("v1", "ConfigMap", self.namespace, name, data=data)
        wanted["metadata"]["labels"] = dict.fromkeys(labels, "")
        return wanted

    def put(self, name, *labels, **data):
        return put(self.kube, self.config_map(name, *labels, **data))

    def get(self, name):
        return self.kube.get(CONFIG_MAPS, self.namespace, name)

    def patch(self, name, **changes):
        return self.kube.patch(CONFIG_MAPS, self.namespace, name, changes).object

    def delete(self, name):
        self.kube.request("DELETE", CONFIG_MAPS.path(self.namespace, name))

    def finalizers(self, name):
        return self.get(name)["metadata"].get("finalizers", [])


@pytest.fixture(scope="session")
def house(lab, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield House(stack, lab, tmp_path_factory.mktemp("house"))


@pytest.fixture(scope="session")
def replica(house):
    return house.start()


@pytest.fixture
def own_house(lab, tmp_path):
    with contextlib.ExitStack() as stack:
        yield House(stack, lab, tmp_path)


@pytest.fixture(scope="session")
def gate(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("gate"), MODULES / "gate.py") as server:
        yield server


@pytest.fixture
def own_gate(tmp_path):
    return partial(serving, tmp_path, MODULES / "gate.py")
