import socket
import threading

import pytest

from pilotage.kube import transport
from pilotage.kube.errors import ApiError, UnreachableError
from pilotage.local.ports import free_ports
from tests.support.access import CONFIG_MAPS, config_map, connect, edited
from tests.support.proxy import Proxy


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(transport, "sleep", taken.append)
    return taken


def version(client):
    return client.request("GET", "/version")["major"]


def test_retry_after_is_obeyed(proxy, proxied, pauses):
    proxy.fail(429, headers={"Retry-After": "7"}, times=2)
    proxy.fail(429, headers={"Retry-After": "soon"}, body=b"Too many requests")
    assert version(proxied) == "1"
    assert pauses == [7, 7, 1]


@pytest.mark.parametrize(("seconds", "sent"), [("1", 10), ("3600", 1)])
def test_throttling_is_not_waited_out_for_ever(proxy, proxied, seconds, sent):
    proxy.fail(429, headers={"Retry-After": seconds}, times=None)
    with pytest.raises(ApiError, match="overloaded"):
        version(proxied)
    assert len(proxy.requests) == sent


@pytest.mark.parametrize("status", [502, 503, 504])
def test_a_gateways_failure_is_tried_again_a_few_times(proxy, proxied, status):
    proxy.fail(status, times=3, body=b"<html>")
    assert version(proxied) == "1"
    proxy.fail(status, times=4, body=b"<html>")
    with pytest.raises(ApiError, match=f"answered {status}"):
        version(proxied)


def test_the_500_of_a_wrong_type_is_not_tried_again(proxy, proxied, live_namespace):
    with pytest.raises(ApiError, match="expected string") as refusal:
        proxied.apply(CONFIG_MAPS, config_map(live_namespace, port=5432))
    assert (refusal.value.status, len(proxy.requests)) == (500, 1)


@pytest.mark.parametrize("after", [False, True])
def test_a_write_survives_a_dropped_connection(proxy, proxied, live_namespace, after):
    proxy.drop(times=2, after=after)
    assert proxied.apply(CONFIG_MAPS, config_map(live_namespace, a="1")).object["data"] == {"a": "1"}
    assert len(proxy.writes) == 3


def test_connections_that_keep_dropping_are_given_up(proxy, proxied):
    proxy.drop(times=None)
    with pytest.raises(UnreachableError, match="keeps being dropped"):
        version(proxied)


def test_a_cluster_that_goes_down_is_not_waited_for(proxy, proxied, pauses):
    version(proxied)
    proxy.close()
    with pytest.raises(UnreachableError, match=f"Cannot reach {proxy.server}: the connection was refused"):
        version(proxied)
    assert sum(pauses) == 0


def test_a_silent_server_is_given_up(proxy, monkeypatch):
    monkeypatch.setattr(transport, "READ_TIMEOUT", 0.1)
    done = threading.Event()
    proxy.before(lambda request: done.wait(30))
    with connect(proxy.kubeconfig) as client, pytest.raises(UnreachableError, match="did not answer in time"):
        version(client)
    done.set()


def test_an_unknown_name_is_explained(kube, monkeypatch):
    def no_such_name(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", no_such_name)
    with pytest.raises(UnreachableError, match="not found in DNS"):
        version(kube)


def test_a_redirect_is_not_followed(proxy, proxied):
    proxy.fail(307, headers={"Location": f"{proxy.server}/version"})
    with pytest.raises(UnreachableError, match="redirect"):
        version(proxied)
    assert len(proxy.requests) == 1


@pytest.mark.parametrize(("status", "body"), [(404, b"404 page not found"), (200, b"<html>Sign in</html>")])
def test_only_kubernetes_can_say_that_an_object_is_gone(proxy, proxied, status, body):
    proxy.fail(status, body=body)
    with pytest.raises(UnreachableError, match="not as a Kubernetes API"):
        proxied.get(CONFIG_MAPS, "default", "settings")


def test_a_server_may_have_a_path(lab):
    with Proxy(lab, prefix="/k8s/clusters/c-1") as proxy, connect(proxy.kubeconfig) as client:
        assert version(client) == "1"
        assert proxy.requests[0].path == "/k8s/clusters/c-1/version"


def test_the_environments_proxy_is_not_used(lab, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{free_ports(1)[0]}")
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    with connect(lab.kubeconfig) as client:
        assert version(client) == "1"


def test_a_server_that_another_authority_signed_is_refused(lab, other_lab):
    kubeconfig = edited(other_lab.kubeconfig, cluster={"server": lab.server})
    with connect(kubeconfig) as client, pytest.raises(UnreachableError, match="certificate is not trusted"):
        version(client)


def test_tls_server_name_is_the_name_that_is_checked(lab):
    with connect(edited(lab.kubeconfig, cluster={"tls-server-name": "localhost"})) as client:
        assert version(client) == "1"
    kubeconfig = edited(lab.kubeconfig, cluster={"tls-server-name": "other.test"})
    with connect(kubeconfig) as client, pytest.raises(UnreachableError, match="for another name"):
        version(client)


def test_the_clients_of_one_cluster_share_its_bound(proxy, monkeypatch):
    monkeypatch.setattr(transport, "MAX_IN_FLIGHT", 2)
    pair = threading.Barrier(2, timeout=30)
    under_way, counts = [], []

    def count(request):
        under_way.append(request)
        counts.append(len(under_way))
        pair.wait()
        under_way.pop()

    proxy.before(count, times=None)
    with connect(proxy.kubeconfig) as first, connect(proxy.kubeconfig) as second:
        first.map(version, [first, second] * 20)
    assert max(counts) == 2
