"""Pods and workloads that the API server finds valid, each a few changes away from one that keeps every rule."""

import copy
import random

from tests.policy.rules.builders import API_VERSIONS, workload

DIGEST = "@sha256:" + "0" * 64
IMAGES = (
    *("nginx", "nginx:latest", "nginx:1.27", f"nginx{DIGEST}", f"nginx:latest{DIGEST}", "docker.io/nginx:1"),
    *("index.docker.io/library/redis:7", "someone/tool:1", "library/nginx:1", "localhost/tool:1", "ghcr.io/shop:1"),
    *("ghcr.io/shopping/web:1", "ghcr.io.example/shop/web:1", "registry.example:5000/web", "registry.example/web:1"),
    "registry.example:5000/web:1",
)
CAPABILITIES = (
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT "
    "NET_RAW SYS_ADMIN chown"
)
SYSCTLS = (
    "ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start ping_group_range tcp_fin_timeout "
    "tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time tcp_rmem tcp_syncookies tcp_wmem ip_forward"
)
PROFILES = ({"type": "RuntimeDefault"}, {"type": "Unconfined"}, {"type": "Localhost", "localhostProfile": "own"})
SELINUX = (
    *({"type": f"{name}_t"} for name in ("container", "container_init", "container_kvm", "container_engine", "spc")),
    *({"user": "root"}, {"role": "admin"}, {"level": "s0:c1"}),
)
VOLUMES = (
    *({}, {"emptyDir": {}}, {"hostPath": {"path": "/"}}, {"nfs": {"server": "files.example", "path": "/"}}),
    *({"configMap": {"name": "a"}}, {"secret": {"secretName": "a"}}, {"persistentVolumeClaim": {"claimName": "a"}}),
    *({"csi": {"driver": "a.example"}}, {"downwardAPI": {}}, {"projected": {}}, {"emptyDir": {}, "hostPath": None}),
)
HANDLERS = tuple({kind: {"port": 80, "host": host}} for kind in ("httpGet", "tcpSocket") for host in ("", "db.example"))
RESOURCES = (
    *(None, {"requests": {"cpu": 1}}, {"requests": {"memory": "2Gi"}}, {"limits": {"cpu": 0.5, "memory": "1536Mi"}}),
    {"requests": {"cpu": "1m"}, "limits": {"memory": "1e9"}},
)
_IN_EITHER_CONTEXT = {
    "runAsNonRoot": (True, False, None),
    "runAsUser": (0, 1000),
    "seccompProfile": (*PROFILES, None),
    "appArmorProfile": PROFILES,
    "seLinuxOptions": SELINUX,
    "windowsOptions.hostProcess": (False,),
}
# By path. `any` is any one container, and `main` is the first that is not an init container.
CHOICES = {
    **{f"{at}.securityContext.{key}": values for key, values in _IN_EITHER_CONTEXT.items() for at in ("spec", "any")},
    **{f"spec.{key}": (True, False) for key in ("hostNetwork", "hostPID", "hostIPC")},
    **{f"main.{key}": HANDLERS for key in ("livenessProbe", "readinessProbe", "startupProbe")},
    **{f"main.lifecycle.{key}": HANDLERS for key in ("postStart", "preStop")},
    "spec.securityContext.sysctls": [
        [{"name": name, "value": "1"}]
        for name in ("kernel.shm_rmid_forced", "kernel.msgmax", *(f"net.ipv4.{name}" for name in SYSCTLS.split()))
    ],
    "spec.volumes": [[{"name": "data", **source}] for source in VOLUMES],
    "spec.resources": ({"requests": {"cpu": "4", "memory": "8Gi"}},),
    "any.securityContext": (None, {"privileged": True}, {"privileged": False}),
    "any.securityContext.allowPrivilegeEscalation": (True, None),
    "any.securityContext.capabilities.add": [[name] for name in CAPABILITIES.split()],
    "any.securityContext.capabilities.drop": (None, [], ["all"], ["KILL", "ALL"]),
    "any.securityContext.procMount": ("Default",),
    "any.ports": [[{"containerPort": 80, **host}] for host in ({}, {"hostPort": 0}, {"hostPort": 80})],
    "any.image": IMAGES,
    "main.resources": RESOURCES,
    "any.resources": RESOURCES[:3],
    "marks.labels": ({}, {"team": ""}, {"team": "a", "tier": "back"}),
    "marks.annotations": [
        {"container.apparmor.security.beta.kubernetes.io/main": value}
        for value in ("runtime/default", "localhost/own", "unconfined", "")
    ],
}
CHANGES = [
    *({path: value} for path, values in CHOICES.items() for value in values),
    {"spec.hostUsers": False, "any.securityContext.procMount": "Unmasked"},
    {"spec.hostUsers": False, "any.securityContext.runAsUser": 0},
    {"spec.hostNetwork": True, "spec.securityContext.windowsOptions.hostProcess": True},
    {"spec.securityContext.runAsNonRoot": False, "all.securityContext.runAsNonRoot": True},
    {"spec.securityContext": None, "all.securityContext.runAsNonRoot": True},
    {"spec.securityContext.runAsNonRoot": None, "all.securityContext.runAsNonRoot": True},
    {"spec.securityContext.seccompProfile": None, "all.securityContext.seccompProfile": PROFILES[0]},
    {"spec.securityContext.seccompProfile": PROFILES[1], "all.securityContext.seccompProfile": PROFILES[0]},
    {"spec.os": {"name": "windows"}, "spec.securityContext.seccompProfile": None, "all.securityContext": None},
    {"spec.os": {"name": "windows"}, "spec.securityContext": None, "all.securityContext": None},
    {"spec.resources": {"requests": {"cpu": "4"}}, "all.resources": {"requests": {"memory": "1Gi"}}},
]


def one_change_each(namespace, seed=0):
    chance = random.Random(seed)
    return [_generate(chance, [change], f"w{index}", namespace) for index, change in enumerate(CHANGES)]


def several_changes(namespace, count, seed):
    """Some of these are not valid, as one change may rule out another."""
    chance = random.Random(seed)
    return [_generate(chance, chance.sample(CHANGES, 3), f"w{index}", namespace) for index in range(count)]


def _generate(chance, changes, name, namespace):
    spec = {
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [_container(name) for name in ("main", "sidecar")[: chance.randint(1, 2)]],
        "initContainers": [_container("setup")][: chance.randint(0, 1)],
    }
    marks = {"labels": {"team": "a", "tier": "front"}}
    every = spec["containers"] + spec["initContainers"]
    for change in changes:
        roots = {"spec": [spec], "marks": [marks], "main": every[:1], "any": [chance.choice(every)], "all": every}
        for path, value in change.items():
            root, *steps = path.split(".")
            for holder in roots[root]:
                _put(holder, steps, copy.deepcopy(value))
    return workload(chance.choice(["Pod", "Pod", *API_VERSIONS]), spec, name, namespace, **marks)


def _container(name):
    return {
        "name": name,
        "image": "ghcr.io/shop/web:1.0",
        "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }


def _put(holder, steps, value):
    for step in steps[:-1]:
        holder[step] = holder.get(step) or {}
        holder = holder[step]
    holder[steps[-1]] = value
