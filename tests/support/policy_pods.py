"""A kubelet for one pod: a policy Deployment's own command, environment and files, as a process on loopback.

Everything is read from the cluster, and the process holds a token of the pod's service account and no other.
"""

import base64
import contextlib
import re
import socket
import ssl
import sys
import uuid
from pathlib import Path

import httpx

from pilotage.local.children import Children
from pilotage.local.lab import admin_client
from pilotage.local.ports import LOOPBACK, free_ports

WEBHOOK_PATHS = [
    f"/apis/admissionregistration.k8s.io/v1/{stage}webhookconfigurations" for stage in ("mutating", "validating")
]


@contextlib.contextmanager
def running_pod(lab, namespace, deployment, folder, *, port=None):
    """Yield a Pod that is ready, and that the webhooks which name the Deployment's Service now reach.

    A lab has no cluster network, so for the length of the block that Service has an endpoint on loopback. The API
    server takes a moment to follow, so poll for the first answer.
    """
    with admin_client(lab.kubeconfig_path) as api, Children(Path(folder), grace=10) as children:
        pod = Pod(lab, api, namespace, deployment, children, port or free_ports(1)[0])
        with _routed(api, namespace, deployment, pod.port):
            yield pod


def remove_webhooks(lab, module_name):
    """One that is left behind with nothing to answer it would fail other tests' requests."""
    with admin_client(lab.kubeconfig_path) as api:
        for path in WEBHOOK_PATHS:
            assert api.delete(f"{path}/pilotage-policy-{module_name}").status_code in (200, 404)


class Pod:
    def __init__(self, lab, api, namespace, deployment, children, port):
        self._lab, self._api, self._namespace, self._root, self.port = (
            lab,
            api,
            namespace,
            children.folder / "root",
            port,
        )
        self._spec = _read(api, f"/apis/apps/v1/namespaces/{namespace}/deployments/{deployment}")["spec"]["template"][
            "spec"
        ]
        (self._container,) = self._spec["containers"]
        self.sync()
        environment = self._environment()
        self._child = children.start(deployment, self._command(environment), environment, cwd=self._root)
        children.wait_for(self._child, self._is_ready)

    @property
    def log(self):
        return self._child.log.read_text()

    def sync(self):
        """Bring the mounted files up to date as a kubelet does: in a new folder, to which one link is then turned."""
        volumes = {each["name"]: each for each in self._spec["volumes"]}
        for mount in self._container["volumeMounts"]:
            folder, files = self._local(mount["mountPath"]), self._files(volumes[mount["name"]])
            (version := folder / f"..{uuid.uuid4().hex}").mkdir(parents=True)
            for path, content in files.items():
                (version / path).parent.mkdir(parents=True, exist_ok=True)
                (version / path).write_bytes(content)
            (folder / "..next").symlink_to(version.name)
            (folder / "..next").replace(folder / "..data")
            for top in {path.partition("/")[0] for path in files}:
                if not (folder / top).is_symlink():
                    (folder / top).symlink_to(f"..data/{top}")

    def certificate(self):
        """Return the one that a new connection is given."""
        return ssl.get_server_certificate((LOOPBACK, self.port), timeout=30)

    def _local(self, path):
        return self._root / path.lstrip("/")

    def _data(self, resource, name):
        data = _read(self._api, f"/api/v1/namespaces/{self._namespace}/{resource}/{name}").get("data", {})
        return {key: base64.b64decode(text) if resource == "secrets" else text.encode() for key, text in data.items()}

    def _files(self, volume):
        if "emptyDir" in volume:
            return {}
        if source := volume.get("secret"):
            data = self._data("secrets", source["secretName"])
        else:
            data = self._data("configmaps", (source := volume["configMap"])["name"])
        return {each["path"]: data[each["key"]] for each in source["items"]} if "items" in source else data

    def _environment(self):
        environment = {
            "PATH": str(Path(sys.executable).parent),
            "PYTHONDONTWRITEBYTECODE": "1",
            **self._service_account(),
        }
        for source in self._container.get("envFrom", ()):
            data = self._data("secrets", source["secretRef"]["name"])
            environment |= {key: value.decode() for key, value in data.items()}
        for variable in self._container["env"]:
            source = variable.get("valueFrom", {})
            if secret := source.get("secretKeyRef"):
                value = self._data("secrets", secret["name"])[secret["key"]].decode()
            elif source:
                value = {"status.podIP": LOOPBACK}[source["fieldRef"]["fieldPath"]]
            else:
                value = _expanded(variable.get("value", ""), environment)
            environment[variable["name"]] = value
        return environment

    def _service_account(self):
        account = f"/api/v1/namespaces/{self._namespace}/serviceaccounts/{self._spec['serviceAccountName']}"
        token = self._api.post(f"{account}/token", json={"spec": {}}).raise_for_status().json()["status"]["token"]
        (folder := self._local("/var/run/secrets/kubernetes.io/serviceaccount")).mkdir(parents=True, exist_ok=True)
        ca = (self._lab.folder / "ca.crt").read_text()
        for name, text in {"token": token, "namespace": self._namespace, "ca.crt": ca}.items():
            (folder / name).write_text(text)
        return {
            "KUBERNETES_SERVICE_HOST": LOOPBACK,
            "KUBERNETES_SERVICE_PORT": self._lab.server.rpartition(":")[2],
            "PILOTAGE_SERVICE_ACCOUNT_DIR": str(folder),
        }

    def _command(self, environment):
        mounts = "|".join(re.escape(each["mountPath"]) for each in self._container["volumeMounts"])
        words = [_expanded(each, environment) for each in self._container["command"] + self._container["args"]]
        assert f"--host={LOOPBACK}" in words, "The process would listen beyond loopback."
        words[words.index(f"--port={self._container['ports'][0]['containerPort']}")] = f"--port={self.port}"
        return [re.sub(rf"(?<![^=])({mounts})(?=/)", lambda found: str(self._local(found[1])), each) for each in words]

    def _is_ready(self):
        """As a kubelet's probe does, this takes any certificate."""
        probe = self._container["readinessProbe"]["httpGet"]
        url = f"{probe['scheme'].lower()}://{LOOPBACK}:{self.port}{probe['path']}"
        try:
            socket.create_connection((LOOPBACK, self.port)).close()
            return httpx.get(url, verify=False, trust_env=False).is_success
        except (OSError, httpx.TransportError):
            return False


@contextlib.contextmanager
def _routed(api, namespace, name, port):
    """An endpoint may not be a loopback address, but it may be a name that reads like one."""
    (own,) = _read(api, f"/api/v1/namespaces/{namespace}/services/{name}")["spec"]["ports"]
    slices = f"/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices"
    endpoints = {
        "metadata": {"name": f"{name}-{port}", "labels": {"kubernetes.io/service-name": name}},
        "addressType": "FQDN",
        "endpoints": [{"addresses": [LOOPBACK], "conditions": {"ready": True}}],
        "ports": [{"name": own["name"], "port": port}],
    }
    api.post(slices, json=endpoints).raise_for_status()
    try:
        yield
    finally:
        api.delete(f"{slices}/{name}-{port}")


def _read(api, path):
    return api.get(path).raise_for_status().json()


def _expanded(text, environment):
    return re.sub(r"\$\$|\$\((\w+)\)", lambda found: environment.get(found[1], found[0]) if found[1] else "$", text)
