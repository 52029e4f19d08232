"""`pilotage policy serve` as a real process, over TLS on loopback."""

import contextlib
import json
import secrets
import ssl

import httpx
from prometheus_client.parser import text_string_to_metric_families

from pilotage.local.certificates import write_certificates
from pilotage.local.children import Children, python_module
from pilotage.local.ports import LOOPBACK, free_ports
from tests.support.access import eventually

PATIENCE = 60


def soon(read, accept=bool):
    return eventually(read, accept, PATIENCE)


def wrapped(request):
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


def swap(path, text):
    """Replace a file in one step, as the kubelet does."""
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


class PolicyServer:
    """It runs in `folder`, where its module may append lines of JSON to `calls`."""

    def __init__(self, children, module, options, environment):
        self.folder, self.token, [self.port] = children.folder, secrets.token_hex(16), free_ports(1)
        self.url = f"https://{LOOPBACK}:{self.port}"
        write_certificates(self.folder)
        (self.folder / "modes.json").write_text("{}")
        (self.folder / "calls").touch()
        files = ["--cert=server.crt", "--key=server.key", "--modes=modes.json"]
        command = python_module("pilotage", "policy", "serve", str(module), f"--port={self.port}", *files, *options)
        environment = {"PILOTAGE_POLICY_TOKEN": self.token, "PILOTAGE_OUTBOUND_HOSTS": LOOPBACK, **environment}
        self._children, self.child = children, children.start("serve", command, environment, cwd=self.folder)
        self.tls = ssl.create_default_context(cafile=self.folder / "ca.crt")
        self.http = httpx.Client(base_url=self.url, verify=self.tls, trust_env=False, timeout=PATIENCE)

    @property
    def log(self):
        return self.child.log.read_text()

    def is_healthy(self):
        with contextlib.suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success
        return False

    def wait_ready(self):
        self._children.wait_for(self.child, self.is_healthy)

    def post(self, stage, content):
        return self.http.post(f"/{stage}/{self.token}", content=content)

    def review(self, stage, request):
        reply = self.post(stage, json.dumps(wrapped(request))).raise_for_status().json()
        assert (reply["apiVersion"], reply["kind"]) == ("admission.k8s.io/v1", "AdmissionReview")
        assert reply["response"]["uid"] == request["uid"]
        return reply["response"]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (each for family in families for each in family.samples if each.name == f"pilotage_policy_{name}")
        return sum(each.value for each in samples if labels.items() <= each.labels.items())

    def calls(self, **fields):
        lines = (self.folder / "calls").read_text().split("\n")[:-1]
        return [call for call in map(json.loads, lines) if fields.items() <= call.items()]

    def stop(self):
        self.child.process.terminate()
        return self.child.process.wait(PATIENCE)


@contextlib.contextmanager
def serving(folder, module, *options, wait=True, **environment):
    with Children(folder) as children:
        server = PolicyServer(children, module, options, environment)
        with contextlib.closing(server.http):
            if wait:
                server.wait_ready()
            yield server
