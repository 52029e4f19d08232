"""Rules and objects, written in a line or two."""

import json
from textwrap import dedent

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from pilotage.policy.rules import Rule, evaluate
from pilotage.policy.rules.reading import read_spec

API_VERSIONS = {
    "Pod": "v1",
    "Deployment": "apps/v1",
    "StatefulSet": "apps/v1",
    "DaemonSet": "apps/v1",
    "ReplicaSet": "apps/v1",
    "ReplicationController": "v1",
    "Job": "batch/v1",
    "CronJob": "batch/v1",
}
_KEY = ec.generate_private_key(ec.SECP256R1()).public_key()
PUBLIC_KEY = _KEY.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
SIGNED = f"pack: signed-images\nparams:\n  public_key: {json.dumps(PUBLIC_KEY)}\n"


def rule(text, name="rule"):
    return Rule(name, read_spec(dedent(text)))


def verdict(text, manifest, **options):
    return evaluate([rule(text)], manifest, **options)[0]


def containers(*images):
    return {"containers": [{"name": f"c{index}", "image": image} for index, image in enumerate(images)]}


def workload(kind, spec, name="web", namespace="shop", **marks):
    """`marks` are the labels and annotations of the pod, or of its template."""
    head = {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": {"name": name, "namespace": namespace}}
    if kind == "Pod":
        return head | {"metadata": head["metadata"] | marks, "spec": spec}
    selector = {"app": "web"}
    template = {"metadata": marks | {"labels": marks.get("labels", {}) | selector}, "spec": spec}
    if kind == "ReplicationController":
        return head | {"spec": {"replicas": 0, "selector": selector, "template": template}}
    if head["apiVersion"] == "apps/v1":
        replicas = {} if kind == "DaemonSet" else {"replicas": 0}
        return head | {"spec": {**replicas, "selector": {"matchLabels": selector}, "template": template}}
    job = {"template": template | {"spec": spec | {"restartPolicy": "Never"}}}
    return head | {"spec": job if kind == "Job" else {"schedule": "@daily", "jobTemplate": {"spec": job}}}


def config_map(name="settings", namespace="shop", data=None, **metadata):
    metadata = {"name": name, "namespace": namespace, **metadata}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data or {"key": "value"}}
