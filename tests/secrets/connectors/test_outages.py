"""Whatever goes wrong on the way to a store is a failure with its cause: never a value, and never a default."""

import pytest

from tests.support.stores.fake import Fake
from tests.support.stores.reading import VALUE, Reader

TOKEN = "credential-marker"
PLACES = {"vault": "secret/a#b", "doppler": "shop/prd#B", "1password": "Shop/a#b"}
ECHO = f"{TOKEN} {VALUE}"


@pytest.fixture(scope="module")
def module_server():
    with Fake() as fake:
        yield fake


@pytest.fixture
def server(module_server):
    module_server.requests.clear()
    return module_server


@pytest.fixture(params=PLACES)
def store(request, server):
    return Reader(request.param, {"url": server.url, "token": TOKEN})


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (500, {"errors": [ECHO], "messages": [ECHO], "message": ECHO}, "failing with HTTP 500"),
        (502, f"<html>{ECHO}</html>".encode(), "failing with HTTP 502"),
        (401, {"status": 401, "errors": [ECHO], "messages": [ECHO], "message": ECHO}, "refused the token"),
        (404, b"<html>Not found</html>", "is not one that"),
        (200, f"<html>Sign in, {ECHO}</html>".encode(), "is not one that"),
        (200, b"", "is not one that"),
        (200, {}, "is not one that"),
        (200, [ECHO], "is not one that"),
        (200, b'{"secrets": {"B": {"computed": "hunter2-marker', "is not one that"),
    ],
)
def test_a_bad_answer(store, server, status, body, cause):
    server.fail(status, body)
    assert cause in store.failure(PLACES[store.type])


def test_down(store, dead_url):
    assert "cannot be reached" in store.but(url=dead_url).failure(PLACES[store.type])


def test_hanging_up(store, server):
    server.hang_up()
    assert "hung up" in store.failure(PLACES[store.type])


def test_credentials_follow_no_redirect(store, server):
    server.fail(307, headers={"Location": f"{server.url}/elsewhere"})
    assert "redirect" in store.failure(PLACES[store.type])
    assert len(server.requests) == 1


@pytest.mark.parametrize(("asked", "rest"), [(30, 30), (999_999_999, 86400), ("soon", 60), (-1, 60)])
def test_throttling_ends_the_round_and_says_for_how_long(store, server, asked, rest):
    server.throttle(asked)
    outcomes = store.read_all([f"a/path{number}#B" for number in range(5)], "default")

    assert [each.retry_after for each in outcomes] == [rest] * 5
    assert "throttling" in str(outcomes[0])
    assert len(server.requests) == 1


def test_a_host_that_is_not_listed_gets_no_request(store, server, monkeypatch):
    monkeypatch.setenv("PILOTAGE_OUTBOUND_HOSTS", "vault.invalid")
    assert "not in PILOTAGE_OUTBOUND_HOSTS" in store.failure(PLACES[store.type])
    assert not server.requests
