"""The Deployments that run a module, and what goes with them. Their pods pass Pod Security's `restricted`."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from pilotage.objects import Manifest, canonical
from pilotage.policy.assets.credentials import Credentials
from pilotage.policy.assets.mounted import MODES_FILE, TOKEN_KEY, key_of
from pilotage.policy.assets.names import Names
from pilotage.policy.assets.options import Options
from pilotage.policy.kinds import PolicyError

Component = Literal["admission", "watcher"]

_USER = 10001
_MOUNTS = "/etc/pilotage"
# A pod that is ending serves on while its Service learns of that, then has the longest timeout to finish.
_DRAIN_SECONDS = 5
_GRACE_SECONDS = 45


@dataclass(frozen=True)
class Workloads:
    names: Names
    options: Options
    credentials: Credentials
    code: Mapping[str, str]
    entry: str
    env: Mapping[str, str]

    def of(self, component: Component) -> Iterator[Manifest]:
        names, labels = self.names, self.names.labels_of(component)
        deployment = {
            "replicas": self.options.replicas if component == "admission" else 1,
            "selector": {"matchLabels": labels},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
            "template": {"metadata": {"labels": labels, "annotations": self._stamps()}, "spec": self._pod(component)},
        }
        port = {"name": "https", "port": self.options.port, "targetPort": "https", "protocol": "TCP"}
        yield names.namespaced("v1", "Service", component, spec={"selector": labels, "ports": [port]})
        yield names.namespaced("apps/v1", "Deployment", component, spec=deployment)
        if component == "admission":
            budget = {
                "maxUnavailable": 1,
                "selector": {"matchLabels": labels},
                "unhealthyPodEvictionPolicy": "AlwaysAllow",
            }
            yield names.namespaced("policy/v1", "PodDisruptionBudget", component, spec=budget)

    def _stamps(self) -> dict[str, str]:
        """What a process reads only as it starts, so that a change of it rolls the pods."""
        return {
            "policy.pilotage.dev/code": hashlib.sha256(canonical(dict(self.code))).hexdigest(),
            "policy.pilotage.dev/token-issued": self.credentials.issued,
        }

    def _pod(self, component: Component) -> Manifest:
        names, options = self.names, self.options
        pull_secrets = (names.of("pull") if self.credentials.docker_config else "", options.pull_secret)
        files = [{"key": key_of(path), "path": path} for path in sorted(self.code)]
        spread = {
            "maxSkew": 1,
            "topologyKey": "kubernetes.io/hostname",
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": names.labels_of(component)},
        }
        optional = {
            "imagePullSecrets": [{"name": each} for each in pull_secrets if each],
            "nodeSelector": options.node_selector,
            "tolerations": list(options.tolerations),
            "priorityClassName": options.priority_class,
            "topologySpreadConstraints": [spread] if component == "admission" else [],
        }
        return {
            "serviceAccountName": names.whole,
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": _GRACE_SECONDS,
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": _USER,
                "runAsGroup": _USER,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "containers": [self._container(component)],
            "volumes": [
                {"name": "code", "configMap": {"name": names.of("code"), "items": files}},
                {"name": "modes", "configMap": {"name": names.of("modes")}},
                {"name": "tls", "secret": {"secretName": names.of("tls")}},
                {"name": "tmp", "emptyDir": {}},
            ],
            **{key: value for key, value in optional.items() if value},
        }

    def _container(self, component: Component) -> Manifest:
        options = self.options
        health = {"httpGet": {"path": "/healthz", "port": "https", "scheme": "HTTPS"}, "timeoutSeconds": 5}
        mounts = [
            {"name": each, "mountPath": f"{_MOUNTS}/{each}", "readOnly": True} for each in ("code", "modes", "tls")
        ]
        container = {
            "name": "policy",
            "image": options.image,
            "command": ["pilotage", "policy", "serve"],
            "args": [
                f"{_MOUNTS}/code/{self.entry}",
                "--host=$(POD_IP)",  # Which is right for IPv4 and IPv6 alike.
                f"--port={options.port}",
                f"--cert={_MOUNTS}/tls/tls.crt",
                f"--key={_MOUNTS}/tls/tls.key",
                f"--modes={_MOUNTS}/modes/{MODES_FILE}",
                "--no-watch" if component == "admission" else "--watch",
            ],
            "env": self._environment(),
            "ports": [{"name": "https", "containerPort": options.port, "protocol": "TCP"}],
            "startupProbe": {**health, "periodSeconds": 2, "failureThreshold": 60},
            "readinessProbe": {**health, "periodSeconds": 5},
            "livenessProbe": {**health, "periodSeconds": 10, "failureThreshold": 6},
            "resources": options.resources,
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            },
            "volumeMounts": [*mounts, {"name": "tmp", "mountPath": "/tmp"}],
        }
        if options.env_secret:
            container["envFrom"] = [{"secretRef": {"name": options.env_secret}}]
        if component == "admission":
            container["lifecycle"] = {"preStop": {"sleep": {"seconds": _DRAIN_SECONDS}}}
        return container

    def _environment(self) -> list[Manifest]:
        sources = {
            "POD_IP": {"fieldRef": {"apiVersion": "v1", "fieldPath": "status.podIP"}},
            "PILOTAGE_POLICY_TOKEN": {"secretKeyRef": {"name": self.names.of("token"), "key": TOKEN_KEY}},
        }
        for name in self.env:
            if name in sources or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise PolicyError(
                    f"`env` cannot set '{name}'. Use letters, digits and _, and not {' or '.join(sources)}."
                )
        # The kubelet would expand $(NAME) in a value, and reads $$ as $.
        own = [{"name": name, "value": value.replace("$", "$$")} for name, value in sorted(self.env.items())]
        return [*({"name": name, "valueFrom": source} for name, source in sources.items()), *own]
