"""What providers and strategies make is what a real API server takes."""

import json

import pytest

from pilotage.objects import pod_spec
from pilotage.secrets.manager import Manager
from tests.secrets.managers import KINDS, Memory, key_pair, workload

pytestmark = pytest.mark.slow


@pytest.fixture
def manager(namespace):
    certificate, key, _ = key_pair()
    login = {"username": b"ann", "password": 'é"$\n'.encode()}
    values = {
        "opaque": bytes(range(256)),
        "docker": login | {"registry": b"ghcr.io"},
        "basic-auth": login,
        "tls": {"cert": certificate, "key": key},
        "ssh": {"ssh-privatekey": key, "known_hosts": b""},
        "custom": b"x" * 2**20,
    }
    manager = Manager().add_connector("memory", Memory(values))
    for type in values:
        options = {"secret_type": "example.com/token"} if type == "custom" else {}
        manager.add_provider(type, type, secret_name=f"{type}.{'long' * 40}", namespace=namespace, **options)
        manager.add_secret(type, provider=type)
    return manager


def apply(lab, namespace, manifests, *options):
    lab.kubectl("create", "namespace", namespace)
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": namespace}}
    lab.kubectl("apply", "--server-side", "-f-", stdin=json.dumps(account))
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
    return json.loads(lab.kubectl("apply", "--server-side", "-ojson", "-f-", *options, stdin=listed))["items"]


def test_the_secret_of_every_provider(lab, namespace, manager):
    wanted = [effect.manifest for effect in manager.prepare()]
    stored = apply(lab, namespace, wanted)
    assert [(each["type"], each["data"]) for each in stored] == [(each["type"], each["data"]) for each in wanted]
    assert len({each["type"] for each in stored}) == 6


def test_every_strategy_in_every_kind_of_workload(lab, namespace, manager):
    for kind in KINDS:
        manager.inject("opaque", kind=kind).inject("docker", kind=kind).inject("custom", "annotation", kind=kind)
        manager.inject("basic-auth", "envFrom", kind=kind, options={"prefix": "DB_"})
        for container in ("app", "setup"):
            manager.inject("tls", "volume", kind=kind, container=container, options={"mount_path": "/tls"})
        manager.inject("ssh", "volume", kind=kind, options={"mount_path": "/ssh", "mode": "400"})
    manifests = [workload(kind, namespace=namespace) for kind in KINDS]
    manager.inject_into(manifests)
    stored = apply(lab, namespace, manifests, "--dry-run=server")
    assert [each["kind"] for each in stored] == list(KINDS)
    for each in stored:
        pod = pod_spec(each)
        app, setup = pod["containers"][0], pod["initContainers"][0]
        assert (app["env"][0]["name"], app["envFrom"][0]["prefix"]) == ("opaque", "DB_")
        assert setup["volumeMounts"][0] == app["volumeMounts"][0]
        assert [volume["secret"]["defaultMode"] for volume in pod["volumes"][:2]] == [0o644, 0o400]
        assert pod["imagePullSecrets"][0]["name"].startswith("docker.")
        assert '"pilotage.dev/secret": "custom.' in json.dumps(each)
