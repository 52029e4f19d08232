from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest
from pydantic import ValidationError

from pilotage.errors import PilotageError
from pilotage.outbound import HOSTS_SETTING
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.remote.rests import Rest, RestingError, Rests
from pilotage.remote.web import Web, parse_url
from tests.support.web import Site


@pytest.fixture
def site():
    with Site() as server:
        server.pages["/file"] = 200, b"content"
        yield server


def fetch(url, access=None, rests=None, limit=100):
    with Web(access or Access(), rests) as web:
        url = parse_url(url)
        with web.open(url, private=web.credential_headers(url)) as answer:
            return answer.read(limit)


def test_credentials_follow_a_redirect_only_within_their_origin(site):
    credential = Credential(address=site.host, password="hunter2", headers={"X-Key": "hunter2"})
    with Site() as other:
        site.pages |= {"/a": (302, b"", {"Location": "b"}), "/b": (307, b"", {"Location": f"{other.url}/c"})}
        other.pages["/c"] = 200, b"there"
        assert fetch(f"{site.url}/a", Access((credential,))) == b"there"
    assert site.sent("Authorization") == ["Bearer hunter2"] * 2
    assert other.sent("Authorization") == other.sent("X-Key") == [None]


def test_no_cookie_is_sent_back(site):
    site.pages["/a"] = 302, b"", {"Location": "/file", "Set-Cookie": "sid=1; Path=/"}
    fetch(f"{site.url}/a")
    assert site.sent("Cookie") == [None, None]


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("/a?key=hunter2", "redirects more than"),
        ("file:///a", "not on the web"),
        ("http://me:hunter2@127.0.0.1/", "holds a user"),
        ("http://localhost/", f"not in {HOSTS_SETTING}"),
    ],
)
def test_bad_redirects(site, location, cause):
    site.pages["/a"] = 302, b"", {"Location": location}
    with pytest.raises(PilotageError, match=cause) as raised:
        fetch(f"{site.url}/a?key=hunter2")
    assert "hunter2" not in str(raised.value)


def test_tls_is_never_given_up():
    with pytest.raises(PilotageError, match="has no TLS"):
        parse_url("http://r.invalid/next", httpx.URL("https://r.invalid/"))


def test_only_an_admin_may_name_this_machine(site, monkeypatch):
    monkeypatch.delenv(HOSTS_SETTING)
    with pytest.raises(PilotageError, match="own machine"):
        fetch(f"{site.url}/file")
    assert fetch(f"{site.url}/file", Access(chosen_host="127.0.0.1")) == b"content"


def test_a_body_is_capped(site):
    with pytest.raises(PilotageError, match="is larger than"):
        fetch(f"{site.url}/file", limit=3)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://r.invalid/acme/app", "acme"),
        ("https://R.invalid:443/acme", "acme"),
        ("https://r.invalid/acme-evil/app", "host"),
        ("https://r.invalid/acme/%2e%2e/other", "host"),
        ("https://r.invalid:8443/acme", None),
        ("https://r.invalid.other.invalid/acme", None),
        ("http://r.invalid/acme", None),
    ],
)
def test_the_closest_credential_is_chosen(url, expected):
    addresses = {"host": "r.invalid", "acme": "r.invalid/acme"}
    access = Access(tuple(Credential(name=name, address=at, password="p") for name, at in addresses.items()))
    assert getattr(access.credential_for(url), "name", None) == expected


@pytest.mark.parametrize(
    "fields",
    [{"address": "me:hunter2@r.invalid"}, {"headers": {"X": "hunter2\n"}}, {"authority": "hunter2"}, {"password": ""}],
)
def test_a_bad_credential_is_not_quoted(fields):
    with pytest.raises(ValidationError) as raised:
        Credential(**{"address": "r.invalid", "password": "hunter2", **fields})
    assert "hunter2" not in str(raised.value)


def test_a_host_that_is_down_is_rested(dead_url):
    rests = Rests()
    with pytest.raises(RestingError, match="cannot be reached"):
        fetch(dead_url, rests=rests)
    assert list(rests.known) == [dead_url.removeprefix("http://")]


def test_rests_double_until_the_host_answers(site):
    now = datetime.now(UTC)
    rests = Rests({site.host: Rest(now, 2, "Down.")})
    site.fail(502)
    for _ in range(2):
        with pytest.raises(RestingError, match="unavailable"):
            fetch(site.url, rests=rests)
    assert len(site.requests) == 1
    assert timedelta(seconds=120) <= rests.known[site.host].until - now < timedelta(seconds=240)
    site.recover()
    rests.known[site.host] = rests.known[site.host]._replace(until=now)
    fetch(f"{site.url}/file", rests=rests)
    assert rests.known == {}


def test_retry_after_is_obeyed_within_reason():
    now = datetime.now(UTC)
    asked = ["7200", format_datetime(now + timedelta(hours=3), usegmt=True), "9999999", "soon"]
    hours = [round((Rests().failed("host", "Busy.", each).until - now) / timedelta(hours=1)) for each in asked]
    assert hours == [2, 3, 24, 0]
