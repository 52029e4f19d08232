import hashlib
import io
import zipfile

import pytest

from pilotage.errors import PilotageError
from pilotage.outbound import HOSTS_SETTING, UnreachableError
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.sources import limits
from pilotage.sources.archive import write_archive
from pilotage.sources.http import HttpOrigin
from pilotage.sources.tree import Tree
from tests.support.stores.fake import Fake

FILES = {"redis/template.yaml": b"a", "nginx/template.yaml": b"b"}
MARKER = "hunter2"
LONG_AGO = "Mon, 01 Jan 2024 00:00:00 GMT"


class Site(Fake):
    content = write_archive(Tree(FILES), "templates-1.0")
    validators = {}

    def answer(self, request):
        asked = {request.headers.get("If-None-Match"), request.headers.get("If-Modified-Since")}
        return (304, b"") if asked & set(self.validators.values()) else (200, self.content, self.validators)


@pytest.fixture
def site():
    with Site() as server:
        yield server


def fetch(site, mark="", access=None, as_project=False, **settings):
    origin = HttpOrigin(f"{site.url}/a.tgz?key={MARKER}", **settings)
    return origin.fetch(access or Access(), mark, as_project=as_project)


def test_a_lone_top_folder_is_unwrapped(site):
    fetched = fetch(site)
    assert fetched.tree == FILES
    assert fetched.version == f"sha256:{hashlib.sha256(site.content).hexdigest()}"
    assert site.requests[0].query == {"key": MARKER}


def test_a_lone_template_is_not_unwrapped(site):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("redis/template.yaml", "a")
    site.content = buffer.getvalue()
    assert fetch(site).tree == {"redis/template.yaml": b"a"}


def test_only_a_project_starts_at_its_own_file(site):
    files = {"README.md": b"", "deploy/kustodian.yaml": b"k"}
    site.content = write_archive(Tree(files), "top")
    templates = fetch(site)
    assert templates.tree == files
    assert fetch(site, templates.mark, as_project=True).tree == {"kustodian.yaml": b"k"}


@pytest.mark.parametrize(
    ("validators", "condition"),
    [({"ETag": 'W/"1"'}, "If-None-Match"), ({"Last-Modified": LONG_AGO}, "If-Modified-Since"), ({}, None)],
)
def test_an_unchanged_archive_costs_one_request(site, validators, condition):
    site.validators = validators
    mark = fetch(site).mark
    assert fetch(site, mark) is None
    assert len(site.requests) == 2
    assert [name for name in site.requests[1].headers if name.startswith("If-")] == [condition] * len(validators)
    site.content, site.validators = write_archive(Tree({"new": b""}), ""), {}
    assert fetch(site, mark).tree == {"new": b""}


def test_a_date_that_is_not_yet_past_proves_nothing(site):
    site.validators = {"Last-Modified": "Fri, 01 Jan 2100 00:00:00 GMT"}
    mark = fetch(site).mark
    site.content = write_archive(Tree({"new": b""}), "")
    assert fetch(site, mark).tree == {"new": b""}


@pytest.mark.parametrize(("prefix", "algorithm"), [("", "sha256"), ("SHA256:", "sha256"), ("sha-512:", "sha512")])
def test_an_archive_with_a_checksum_is_fetched_once(site, prefix, algorithm):
    checksum = prefix + hashlib.new(algorithm, site.content).hexdigest().upper()
    assert fetch(site, fetch(site, checksum=checksum).mark, checksum=checksum) is None
    assert len(site.requests) == 1
    assert not HttpOrigin(site.url, checksum).is_mutable


def test_a_wrong_checksum_is_refused_even_for_known_content(site):
    site.validators = {"ETag": '"1"'}
    with pytest.raises(PilotageError, match=f"has the checksum sha256:{hashlib.sha256(site.content).hexdigest()}"):
        fetch(site, fetch(site).mark, checksum="0" * 64)


def test_headers_and_credentials_stay_with_their_own_host(site):
    access = Access((Credential(address=site.url, password=MARKER),))
    with Fake() as other:
        other.fail(200, site.content)
        site.fail(302, b"", {"Location": f"{other.url}/blob"})
        assert fetch(site, access=access, headers={"X-Key": MARKER, "authorization": "old"}).tree == FILES
    assert site.requests[0].headers["X-Key"] == MARKER
    assert site.requests[0].headers.get_all("Authorization") == [f"Bearer {MARKER}"]
    assert MARKER not in str(other.requests[0].headers)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, b"\n<!DOCTYPE html><title>Sign in</title>", "a login page"),
        (200, b"{}", "not a tar.gz, tar or zip"),
        (200, Site.content[:-12], "damaged or cut short"),
        (200, write_archive(Tree({}), ""), "holds no files"),
        (304, b"", "answered 304"),
        (401, b"", "Store a credential"),
        (404, b"", "answered 404"),
    ],
)
def test_a_bad_answer_gets_its_cause(site, status, body, cause):
    site.fail(status, body)
    with pytest.raises(PilotageError, match=cause) as raised:
        fetch(site, checksum="0" * 64 if "login" in cause else "")
    assert MARKER not in str(raised.value)


def test_a_page_is_told_by_its_content_as_well_as_its_type(site):
    site.fail(200, site.content, {"Content-Type": "text/html"})
    assert fetch(site).tree == FILES
    site.fail(200, b"Please sign in", {"Content-Type": "text/html"})
    with pytest.raises(PilotageError, match="a login page"):
        fetch(site)


@pytest.mark.parametrize("status", [429, 503])
def test_an_outage_is_one_to_wait_for(site, status):
    site.fail(status)
    with pytest.raises(UnreachableError, match=str(status)):
        fetch(site)


def test_a_download_is_limited(site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 10)
    with pytest.raises(PilotageError, match="is larger than"):
        fetch(site)


def test_a_project_cannot_name_this_machine(site, monkeypatch):
    monkeypatch.delenv(HOSTS_SETTING)
    with pytest.raises(PilotageError, match="own machine"):
        fetch(site)
    assert not site.requests


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": f"https://me:{MARKER}@host.test/a"}, "store a credential"),
        ({"url": f"https://me:{MARKER}/x@host.test/a"}, "cannot be read"),
        ({"url": f"https://me:{MARKER}#x@host.test/a"}, "cannot be read"),
        ({"url": f"ftp://host.test/a?key={MARKER}"}, "not on the web"),
        ({"url": f"https://[host/a?key={MARKER}"}, "must look like"),
        ({"url": "https://host.test:70000/a"}, "cannot be read"),
        ({"url": "https://host.test/\ud800"}, "cannot be read"),
        ({"checksum": "crc:00"}, "not known"),
        ({"checksum": "abc"}, "64 hex digits"),
        ({"headers": {"X-Key": f"{MARKER}\r\nX: y"}}, "cannot be sent"),
        ({"headers": {"Host": MARKER}}, "Pilotage's own"),
    ],
)
def test_bad_settings_are_refused_and_shown_safely(settings, cause):
    origin = HttpOrigin(**{"url": "https://host.test/a", **settings})
    with pytest.raises(PilotageError, match=cause) as raised:
        origin.check()
    assert MARKER not in f"{raised.value} {origin} {origin.address} {origin.host} {origin.ref_shown}"
