import contextlib
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from pilotage.local.certificates import write_certificates
from tests.support.policy_reviews import patched, request_for, thing
from tests.support.policy_server import soon, swap


def pod(name, uid="1", **spec):
    return thing(name=name, uid=uid, body={"spec": spec})


def is_trusted_by(server, folder, name="127.0.0.1"):
    tls = ssl.create_default_context(cafile=folder / "ca.crt")
    with contextlib.suppress(httpx.ConnectError), httpx.Client(verify=tls, trust_env=False) as client:
        return client.get(f"{server.url}/healthz", extensions={"sni_hostname": name}).is_success
    return False


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


@pytest.mark.slow
def test_a_new_certificate_is_served_once_its_key_has_come_too(own_gate, tmp_path_factory):
    write_certificates(new := tmp_path_factory.mktemp("new"))
    with own_gate() as server:
        swap(server.folder / "server.crt", (new / "server.crt").read_text())
        soon(lambda: "The last pair stays in use" in server.log)
        assert is_trusted_by(server, server.folder)
        swap(server.folder / "server.key", (new / "server.key").read_text())
        soon(lambda: is_trusted_by(server, new))
        assert is_trusted_by(server, new, "localhost")
        assert not is_trusted_by(server, server.folder)


def test_a_review_that_blocks_holds_up_no_other_and_is_answered_before_the_server_stops(own_gate):
    """uvicorn logs an error if it must give up on a connection, as on this client's idle one."""
    with ThreadPoolExecutor() as pool, own_gate(TIMEOUT="20") as server:
        waiting = pool.submit(server.review, "validate", request_for(pod("waits")))
        soon((server.folder / "waiting").exists)
        assert server.review("validate", request_for(pod("web")))["allowed"]
        server.child.process.terminate()
        soon(lambda: not is_listening(server))
        (server.folder / "go").touch()
        assert waiting.result()["allowed"]
        assert server.child.process.wait(60) == 0
        assert "ERROR" not in server.log


@pytest.mark.slow
def test_a_callback_that_runs_out_of_time_is_stopped_and_lets_nothing_pass_by_accident(own_gate):
    with own_gate(TIMEOUT="2") as server:
        response = server.review("mutate", request_for(pod("spins")))
        assert patched(pod("spins"), response)["metadata"]["labels"] == {"example.com/team": "shop"}
        assert response["warnings"] == ["gate/spin ran out of time after 1.8 s"]
        soon((server.folder / "stopped-1").exists)

        message = "trial/spin ran out of time after 1.8 s; gate/no_host_network was not reached in time"
        assert server.review("validate", request_for(pod("spins")))["status"] == {"code": 500, "message": message}
        assert server.metric("calls_total", policy="spin", result="timed_out") == 2

        swap(server.folder / "modes.json", '{"modes": {"trial": "warn"}}')
        soon(lambda: "Took up new modes" in server.log)
        response = server.review("validate", request_for(pod("spins")))
        assert (response["allowed"], response["warnings"]) == (True, ["trial/spin ran out of time after 1.8 s"])
