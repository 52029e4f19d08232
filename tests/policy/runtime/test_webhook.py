import json
import socket
import subprocess
import sys

import pytest

from pilotage.policy.runtime.webhook import MAX_BODY_BYTES
from tests.support.policy_reviews import patched, request_for, thing
from tests.support.policy_server import soon, swap, wrapped

POD = thing(body={"spec": {}})
ON_HOST = thing(body={"spec": {"hostNetwork": True}})


def nested(depth):
    text = json.dumps(wrapped(request_for(POD | {"spec": "DEEP"})))
    return text.replace('"DEEP"', "[" * depth + "]" * depth)


def test_it_mutates_and_validates_with_no_cluster(gate):
    assert patched(POD, gate.review("mutate", request_for(POD)))["metadata"]["labels"] == {"example.com/team": "shop"}
    assert gate.review("validate", request_for(POD))["allowed"]
    assert gate.review("validate", request_for(thing("Service")))["allowed"]
    denial = {"code": 403, "message": "gate/no_host_network: hostNetwork is not allowed"}
    assert gate.review("validate", request_for(ON_HOST))["status"] == denial


@pytest.mark.parametrize("path", ["/validate", "/validate/", "/validate/wrong", "/mutate/é", "/mutate/{}/more"])
def test_it_takes_only_its_token_and_never_logs_it(gate, path):
    before = gate.metric("refused_requests_total", cause="token")
    reply = gate.http.post(path.format(gate.token), json=wrapped(request_for(POD)))
    assert (reply.status_code, reply.json()["response"]["allowed"]) == (401, False)
    assert gate.metric("refused_requests_total", cause="token") == before + 1
    assert gate.token not in gate.log + gate.http.get("/metrics").text


def test_other_routes_and_methods_are_refused(gate):
    assert [gate.http.get(path).status_code for path in ("/", f"/mutate/{gate.token}")] == [404, 405]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"\xff\xfe", b"[]", b"null", b'{"request": 1}', b'{"request": {"uid": 1}}', nested(100_000)],
    ids=range(8),
)
def test_what_is_no_review_gets_a_well_formed_refusal(gate, body):
    reply = gate.post("validate", body)
    assert (reply.status_code, reply.json()["kind"]) == (400, "AdmissionReview")
    assert reply.json()["response"]["allowed"] is False
    assert gate.review("validate", request_for(POD))["allowed"]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (json.dumps(wrapped(request_for(POD)) | {"apiVersion": "v1"}), "its apiVersion is not admission.k8s.io/v1"),
        (json.dumps(wrapped(request_for(POD, kind="Pod"))), "its request has no kind"),
        (json.dumps(wrapped(request_for(POD, ["CREATE"]))), "its request has no operation"),
        (json.dumps(wrapped(request_for(POD, object=[1]))), "its request has no object"),
        (json.dumps(wrapped(request_for(POD, "DELETE", oldObject=None))), "its request has no oldObject"),
        (nested(500), "its object is nested too deeply"),
    ],
    ids=range(6),
)
def test_a_review_with_a_part_missing_is_denied_under_its_uid(gate, body, why):
    response = gate.post("mutate", body).raise_for_status().json()["response"]
    status = {"code": 400, "message": f"The review cannot be read: {why}."}
    assert response == {"uid": json.loads(body)["request"]["uid"], "allowed": False, "status": status}


@pytest.mark.parametrize("metadata", [None, 1, [], {"name": [], "labels": 1, "finalizers": [{}]}, {"finalizers": 1}])
@pytest.mark.parametrize("operation", ["CREATE", "UPDATE"])
def test_odd_metadata_is_still_judged(gate, metadata, operation):
    request = request_for(ON_HOST | {"metadata": metadata}, operation, old=thing(finalizers=[[], {}]))
    assert gate.review("validate", request)["allowed"] == (operation == "UPDATE")


def test_an_oversized_review_is_refused_before_it_is_sent(gate):
    with gate.tls.wrap_socket(socket.create_connection(("127.0.0.1", gate.port)), server_hostname="localhost") as peer:
        peer.sendall(f"POST /mutate/{gate.token} HTTP/1.1\r\nHost: a\r\nContent-Length: {2**40}\r\n\r\n".encode())
        assert peer.recv(12) == b"HTTP/1.1 413"


def test_an_oversized_review_of_no_stated_length_is_refused(gate):
    reply = gate.post("mutate", (b" " * 2**20 for _ in range(MAX_BODY_BYTES // 2**20 + 1)))
    assert (reply.status_code, reply.json()["response"]["status"]["code"]) == (413, 413)
    assert gate.review("validate", request_for(POD))["allowed"]


def test_an_update_of_the_largest_object_is_taken(gate):
    assert gate.review("validate", request_for(POD | {"filler": "a" * 3 * 2**20}, "UPDATE"))["allowed"]


def test_each_policy_has_its_metrics(gate):
    def counts():
        policy = {"capability": "gate", "policy": "no_host_network", "action": "validate"}
        calls = [gate.metric("calls_total", result=result, **policy) for result in ("allowed", "denied", "failed")]
        changes = gate.metric("calls_total", policy="label", result="changed")
        return [*calls, changes, gate.metric("call_seconds_count", **policy)]

    before = counts()
    for pod in (POD, ON_HOST, ON_HOST, thing()):
        gate.review("validate", request_for(pod))
    gate.review("mutate", request_for(POD))
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 2, 1, 1, 4]


def test_it_follows_its_modes_file_and_keeps_the_last_good_one(gate):
    def is_allowed():
        return gate.review("validate", request_for(ON_HOST))["allowed"]

    try:
        swap(gate.folder / "modes.json", '{"modes": {"gate": "warn"}}')
        soon(is_allowed)
        swap(gate.folder / "modes.json", '{"modes": {"gate": "enforced"}}')
        soon(lambda: "The last modes stay in use" in gate.log)
        assert is_allowed()
    finally:
        swap(gate.folder / "modes.json", "{}")
        soon(lambda: not is_allowed())


def test_admission_loads_no_framework_and_no_client():
    code = "import sys, pilotage.cli.policy.serve, pilotage.policy.runtime.server; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"django", "pydantic", "kubernetes"}.isdisjoint(loaded)
