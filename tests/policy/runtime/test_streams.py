"""The proxy passes a stream on only once it has ended, so the module lists anew every second."""

import json

import pytest

from tests.support.policy_server import soon
from tests.support.proxy import Proxy

pytestmark = pytest.mark.slow

WATCHES = {"path": "/configmaps", "when": lambda request: "watch" in request.query}


class StallingProxy(Proxy):
    def stall(self, meanwhile, **match):
        """Send a stream's headers, and then nothing until its client hangs up."""

        def act(handler, request):
            handler.send_response_only(200)
            handler.send_header("Transfer-Encoding", "chunked")
            handler.end_headers()
            meanwhile()
            handler.rfile.read()
            handler.close_connection = True
            return True

        self._add(act, match)


def test_no_change_is_lost_or_repeated_however_a_stream_ends(lab, own_house):
    def phases(name):
        return [call["phase"] for call in replica.calls(call="reconcile", name=name)]

    def restarts(cause):
        return replica.metric("watch_restarts_total", kind="ConfigMap", cause=cause)

    def change_all(_request):
        own_house.patch("changed", data={"a": "1"})
        own_house.delete("replaced")
        own_house.put("replaced", "reconciled")

    for name in ("same", "changed", "replaced"):
        own_house.put(name, "reconciled")
    with StallingProxy(lab) as proxy:
        replica = own_house.start(kubeconfig=proxy.kubeconfig, RELIST="1")
        soon(lambda: len(replica.calls(call="reconcile")) == 3)

        # https://github.com/nolar/kopf/issues/585
        proxy.stall(lambda: own_house.put("unheard", "reconciled"), **WATCHES)
        soon(lambda: restarts("silent") and phases("unheard"))

        held = proxy.hold(**WATCHES)
        held.wait()
        expiry = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}}
        proxy.before(change_all, **WATCHES)
        proxy.fail(200, body=json.dumps(expiry).encode() + b"\n", **WATCHES)
        held.lose()
        soon(lambda: restarts("expired") and len(phases("replaced")) == 3)

        proxy.fail(500, path="/api/v1/configmaps", times=2)
        soon(lambda: restarts("failed") >= 2)
        own_house.put("later", "reconciled")
        soon(lambda: phases("later"))

    assert {name: phases(name) for name in ("same", "unheard", "changed", "replaced", "later")} == {
        "same": ["ADDED"],
        "unheard": ["ADDED"],
        "changed": ["ADDED", "MODIFIED"],
        "replaced": ["ADDED", "DELETED", "ADDED"],
        "later": ["ADDED"],
    }
