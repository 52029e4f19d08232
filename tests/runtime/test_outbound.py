"""Every request here goes to a server of the test's own. Names are looked up in `dns`, and nowhere else."""

import socket
import ssl
import threading
from contextlib import closing

import pytest

from pilotage import outbound
from pilotage.local.certificates import write_certificates
from pilotage.outbound import HOSTS_SETTING, OutboundError, Server, check_address, check_host, split_url
from tests.support.stores.fake import Fake

MARKER = "hunter2"


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """Each name answers once."""
    names, real = {}, socket.getaddrinfo

    def look_up(host, *arguments, **options):
        if host != "127.0.0.1" and not names.pop(host, None):
            raise socket.gaierror
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.delenv(HOSTS_SETTING)
    return names


@pytest.fixture
def fake():
    with Fake() as server:
        yield server


@pytest.fixture
def secure(tmp_path):
    """Its certificate is for localhost and 127.0.0.1."""
    write_certificates(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    with Fake(tls) as server:
        server.authority = (tmp_path / "ca.crt").read_text()
        yield server


def get(url, **options):
    with closing(Server(url, **options)) as server:
        return server.request("GET", "/", headers={"Authorization": MARKER})


@pytest.mark.parametrize(
    "url",
    [
        "",
        "store.invalid",
        "file:///a",
        "https://",
        "https://store.invalid:0",
        "https://store.invalid:port",
        "https://a..invalid",
        "https://[::1",
        "https://store.invalid/a b",
        "https://store.invalid/\n",
        f"https://me:{MARKER}@store.invalid",
        f"https://store.invalid?token={MARKER}",
        f"https://store.invalid#{MARKER}",
    ],
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    with pytest.raises(OutboundError, match="must look like") as caught:
        split_url(url)
    assert MARKER not in str(caught.value)


def test_listed_hosts_match_whole_in_any_case(monkeypatch):
    monkeypatch.setenv(HOSTS_SETTING, " Store.invalid , [::1],")
    for host in ("store.invalid", "STORE.invalid.", "::1"):
        check_host(host)
    for host in ("a.store.invalid", "store.invalid.test", "invalid", ""):
        with pytest.raises(OutboundError, match=f"not in {HOSTS_SETTING}"):
            check_host(host)


def test_a_host_that_is_not_listed_is_not_even_looked_up(fake, dns, monkeypatch):
    dns["store.invalid"] = True
    monkeypatch.setenv(HOSTS_SETTING, "other.invalid")
    with pytest.raises(OutboundError, match=f"not in {HOSTS_SETTING}"):
        get(f"http://store.invalid:{fake.port}")
    assert dns


@pytest.mark.parametrize("address", ["169.254.1.1", "::ffff:169.254.1.1", "fe80::1%lo"])
def test_link_local_addresses_are_refused_even_when_listed(address, monkeypatch):
    monkeypatch.setenv(HOSTS_SETTING, "store.invalid")
    with pytest.raises(OutboundError, match="link-local"):
        check_address("store.invalid", address)


def test_loopback_that_a_project_names_must_be_listed(fake, dns, monkeypatch):
    url, dns["store.invalid"] = f"http://store.invalid:{fake.port}", True
    with pytest.raises(OutboundError, match="own machine"):
        get(url, from_project=True)
    assert not fake.requests

    dns["store.invalid"] = True
    monkeypatch.setenv(HOSTS_SETTING, "store.invalid")
    assert get(url, from_project=True).status == 200


def test_a_name_is_looked_up_once_and_still_sent(fake, dns):
    dns["store.invalid"] = True
    with closing(Server(f"http://store.invalid:{fake.port}/below/")) as server:
        for _ in range(2):
            server.request("POST", "/a%20b", params={"q": "1&r=2"}, body=b"\xff")

    sent = [(each.headers["Host"], each.path, each.query, each.body) for each in fake.requests]
    assert sent == [(f"store.invalid:{fake.port}", "/below/a%20b", {"q": "1&r=2"}, b"\xff")] * 2


def test_an_unknown_name():
    with pytest.raises(OutboundError, match="was not found"):
        get("http://store.invalid")


def test_no_proxy_is_used_and_no_redirect_followed(fake, monkeypatch):
    with Fake() as other:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        fake.fail(302, headers={"Location": other.url})
        assert get(fake.url).status == 302
    assert not other.requests


def test_a_certificate_must_be_trusted_and_for_the_name(secure, dns):
    dns |= {"localhost": True, "store.invalid": True}
    with pytest.raises(OutboundError, match="not trusted"):
        get(secure.url)
    with pytest.raises(OutboundError, match="for another name"):
        get(f"https://store.invalid:{secure.port}", authority=secure.authority)
    assert not secure.requests
    assert get(f"https://localhost:{secure.port}", authority=secure.authority).status == 200


def test_the_servers_own_authorities_can_be_replaced(secure, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
    assert get(secure.url).status == 200


def test_the_wrong_scheme_is_named(fake, secure):
    with pytest.raises(OutboundError, match="expects https"):
        get(f"http://127.0.0.1:{secure.port}")
    with pytest.raises(OutboundError, match=r"expects http\."):
        get(f"https://127.0.0.1:{fake.port}", authority=secure.authority)


def test_down(dead_url):
    with pytest.raises(OutboundError, match="cannot be reached"):
        get(dead_url)


def test_silence(fake, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(outbound, "READ_SECONDS", 0.05)
    monkeypatch.setattr(fake, "answer", lambda request: over.wait(30) and None)
    with pytest.raises(OutboundError, match="did not answer in time"):
        get(fake.url)
    over.set()


def test_half_an_answer_is_no_answer(fake):
    fake.fail(200, MARKER.encode(), {"Content-Length": 100})
    with pytest.raises(OutboundError, match="hung up"):
        get(fake.url)


def test_an_answer_that_is_too_large_or_too_slow(fake, monkeypatch):
    fake.fail(200, bytes(outbound.MAX_BODY_BYTES + 1))
    with pytest.raises(OutboundError, match="more than 16 MiB"):
        get(fake.url)
    monkeypatch.setattr(outbound, "BODY_SECONDS", 0)
    with pytest.raises(OutboundError, match="took over"):
        get(fake.url)


def test_a_reply_does_not_show_what_it_holds(fake):
    fake.fail(200, MARKER.encode(), {"X-Token": MARKER})
    reply = get(fake.url)
    assert reply.body == MARKER.encode()
    assert MARKER not in repr(reply)
