"""Managers, workloads and certificates, in a line or two."""

import base64
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.manager import Manager
from pilotage.secrets.references import MissingSecretError, SecretError

MARKER = b"hunter2-marker"
KINDS = {
    "Deployment": "apps/v1",
    "StatefulSet": "apps/v1",
    "DaemonSet": "apps/v1",
    "ReplicaSet": "apps/v1",
    "ReplicationController": "v1",
    "Pod": "v1",
    "Job": "batch/v1",
    "CronJob": "batch/v1",
}


class Memory(Connector):
    """Values by path. `reads` has the paths of each batch."""

    title = "Memory"

    def __init__(self, values):
        super().__init__(Settings())
        self.values, self.reads = values, []

    def read(self, addresses):
        self.reads.append([each.path for each in addresses])
        return {each: self.values.get(each.path, MissingSecretError("There is none.")) for each in addresses}

    def names(self, path=""):
        return []

    def check(self):
        return ""


def filled(type="opaque", values=None, *, fills=None, rules=None, **provider):
    """A manager with the provider `app`, and a secret for each value."""
    manager = Manager("shop", rules=rules).add_connector("memory", Memory(values)).add_provider("app", type, **provider)
    for name in values:
        manager.add_secret(name, fills=(fills or {}).get(name, ""))
    return manager


def data(manager):
    (effect,) = manager.prepare()
    return {key: base64.b64decode(value) for key, value in effect.manifest["data"].items()}


def refusal(step, *arguments, **keywords):
    with pytest.raises(SecretError) as raised:
        step(*arguments, **keywords)
    assert MARKER.decode() not in str(raised.value)
    return str(raised.value)


def workload(kind="Deployment", name="web", namespace="default", **first):
    """It has the containers `app`, with the fields in `first`, and `proxy`, and the init container `setup`."""
    app, proxy, setup = ({"name": each, "image": "example.com/web:1"} for each in ("app", "proxy", "setup"))
    pod = {"containers": [app | first, proxy], "initContainers": [setup]}
    labels = {"app": name}
    if kind in ("Job", "CronJob"):
        spec = {"template": {"spec": pod | {"restartPolicy": "Never"}}}
        spec = spec if kind == "Job" else {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": spec}}
    elif kind == "Pod":
        spec = pod
    else:
        selector = labels if kind == "ReplicationController" else {"matchLabels": labels}
        spec = {"selector": selector, "template": {"metadata": {"labels": labels}, "spec": pod}}
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": KINDS.get(kind, "example.com/v1"), "kind": kind, "metadata": metadata, "spec": spec}


def key_pair(days=90, passphrase=None):
    """Return a certificate and its key in PEM, and when it expires."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=shop.example")
    end = datetime.now(UTC).replace(microsecond=0) + timedelta(days=days)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1).not_valid_before(end - timedelta(days=365))
    certificate = builder.not_valid_after(end).sign(key, hashes.SHA256())
    lock = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    pem = serialization.Encoding.PEM
    return certificate.public_bytes(pem), key.private_bytes(pem, serialization.PrivateFormat.PKCS8, lock), end
