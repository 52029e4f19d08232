"""The log of a workload's failing pod, with the secret values that we can know of masked."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from pilotage.kube.client import KubeClient
from pilotage.kube.discovery import PODS, Resource
from pilotage.kube.errors import ForbiddenError
from pilotage.kube.health import assess, diagnose
from pilotage.kube.live import locate
from pilotage.kube.restarts import config_of_pods
from pilotage.objects import SECRET, Manifest, ObjectKey
from pilotage.secrets.scrubbing import scrub

_SECRETS = Resource("v1", "Secret", "secrets", namespaced=True)


class PodLog(NamedTuple):
    pod: str
    container: str
    text: str


def failing_log(
    client: KubeClient, key: ObjectKey, api_version: str, secrets: Iterable[Manifest], *, previous: bool
) -> PodLog | None:
    """Mask the given Secrets, and those that the pod reads, whoever made them. None means that no pod is failing."""
    resource = locate(client, api_version, key.kind)
    workload = client.get(resource, key.namespace, key.name) if resource else None
    health = diagnose(client, workload, assess(workload)) if workload else None
    pod = client.get(PODS, key.namespace, health.pod) if health and health.pod else None
    if health is None or pod is None:
        return None
    container = health.container or pod["spec"]["containers"][0]["name"]
    known = list(secrets)
    for read in config_of_pods(pod):
        with contextlib.suppress(ForbiddenError):
            if read.group_kind == SECRET and (secret := client.get(_SECRETS, read.namespace, read.name)):
                known.append(secret)
    return PodLog(health.pod, container, scrub(client.pod_log(key.namespace, health.pod, container, previous), known))
