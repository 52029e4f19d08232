"""The reviews that both sides are sent, and what each must answer."""

import base64
import json

from pilotage.objects import Manifest, dig

COUNT = 100
ONE_PRIVILEGED_IN = 10


def review(number: int) -> bytes:
    deployment = _deployment(f"web-{number}", privileged=_is_privileged(number))
    request = {
        "uid": _uid(number),
        "kind": {"group": "apps", "version": "v1", "kind": "Deployment"},
        "resource": {"group": "apps", "version": "v1", "resource": "deployments"},
        "name": deployment["metadata"]["name"],
        "namespace": "shop",
        "operation": "CREATE",
        "userInfo": {"username": "deployer", "groups": ["system:authenticated"]},
        "object": deployment,
        "oldObject": None,
        "dryRun": False,
    }
    document = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    return json.dumps(document, separators=(",", ":")).encode()


def is_right(stage: str, number: int, answer: bytes) -> bool:
    response = dig(json.loads(answer), "response") or {}
    is_denied = stage == "validate" and _is_privileged(number)
    if (response.get("uid"), response.get("allowed")) != (_uid(number), not is_denied):
        return False
    if stage == "mutate":
        labelling = {"op": "add", "path": "/metadata/labels/example.com~1team", "value": "shop"}
        return labelling in json.loads(base64.b64decode(response.get("patch", "")) or "[]")
    return not is_denied or "privileged containers are not allowed" in response["status"]["message"]


def _uid(number: int) -> str:
    return f"00000000-0000-4000-8000-{number:012}"


def _is_privileged(number: int) -> bool:
    return number % ONE_PRIVILEGED_IN == 0


def _deployment(name: str, *, privileged: bool) -> Manifest:
    labels = {"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "shop"}
    containers = [_container("app", False), _container("proxy", False), _container("logs", privileged)]
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": "shop", "labels": labels, "annotations": {"owner": "shop"}},
        "spec": {
            "replicas": 3,
            "selector": {"matchLabels": labels},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}},
            "template": {
                "metadata": {"labels": labels},
                "spec": {"containers": containers, "volumes": [{"name": "config", "configMap": {"name": name}}]},
            },
        },
    }


def _container(name: str, privileged: bool) -> Manifest:
    probe = {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10}
    return {
        "name": name,
        "image": f"registry.example.com/shop/{name}:1.4.2",
        "imagePullPolicy": "IfNotPresent",
        "ports": [{"name": name, "containerPort": 8080, "protocol": "TCP"}],
        "env": [{"name": f"SETTING_{each}", "value": f"value-{each}"} for each in range(7)],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
        "livenessProbe": probe,
        "readinessProbe": probe,
        "volumeMounts": [{"name": "config", "mountPath": "/etc/shop", "readOnly": True}],
        "securityContext": {"privileged": privileged, "runAsNonRoot": True},
    }
