"""Real admission webhooks on loopback, which stamp or refuse what Pilotage writes."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.access import config_map, encoded, eventually, manifest, put
from tests.support.plans import App, config

pytestmark = pytest.mark.faults

_API = "admissionregistration.k8s.io/v1"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["request"]
        self.server.calls += 1
        response = {"uid": request["uid"], **self.server.decide(request)}
        body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())


def setting(path, value):
    patch = json.dumps([{"op": "add", "path": path, "value": value}])
    return {"allowed": True, "patchType": "JSONPatch", "patch": encoded(patch)}


@pytest.fixture
def webhook(lab, kube, live_namespace):
    """`webhook(decide)` puts a function in the way of every write to a ConfigMap that is labelled as Pilotage's."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(lab.folder / "server.crt", lab.folder / "server.key")
    server.socket, server.calls = tls.wrap_socket(server.socket, server_side=True), 0
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    ca = base64.b64encode((lab.folder / "ca.crt").read_bytes()).decode()
    hook = {
        "name": "test.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{server.server_port}/", "caBundle": ca},
        "rules": [{"operations": ["*"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": live_namespace}},
        "objectSelector": {"matchExpressions": [{"key": "pilotage.dev/installation", "operator": "Exists"}]},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    configuration = manifest(_API, "MutatingWebhookConfiguration", "", live_namespace, webhooks=[hook])
    probe = config_map(live_namespace, "probe", a="1")
    probe["metadata"]["labels"] = {"pilotage.dev/installation": "probe"}

    def install(decide):
        server.decide = lambda _: {"allowed": True}
        put(kube, configuration)
        maps = kube.discovery.find("v1", "ConfigMap")
        eventually(lambda: kube.apply(maps, probe, dry_run=True) and server.calls)
        server.decide = decide

    yield install
    lab.kubectl("delete", "mutatingwebhookconfiguration", live_namespace, "--ignore-not-found")
    server.shutdown()
    server.server_close()


def test_a_stamp_on_every_write_is_neither_a_change_nor_drift(site, webhook):
    webhook(lambda request: setting("/metadata/annotations", {"stamp": request["uid"]}))
    site.deploy(web=[config(a="1")])
    site.deploy(web=[config(a="2")])

    assert "stamp" in site.live(config())["metadata"]["annotations"]
    site.assert_converged()
    assert site.check()["drift"] == "none"


def test_only_a_full_plan_finds_the_effect_of_a_new_webhook(site, webhook):
    site.deploy(web=[config(a="1")])
    webhook(lambda _: setting("/data/a", "mutated"))

    assert site.plan()["status"] == "empty"
    assert site.plan(full=True).apply().edits("ConfigMap settings")[-1] == "+ a: mutated"
    site.assert_converged()


def test_a_refusal_that_a_dependency_will_lift_is_checked_when_its_turn_comes(site, webhook):
    def decide(request):
        allowed = request["name"] == "permit" or site.live(config("permit")) is not None
        return {"allowed": allowed, "status": {"code": 403, "message": "no permit"}}

    webhook(decide)

    plan = site.publish(first=[config("permit")], second=App(config(), depends_on=["first/app"])).plan()

    assert plan.change("ConfigMap settings")["validated"] is False
    plan.apply()
    site.assert_converged()
