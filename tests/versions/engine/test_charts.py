import gzip
import io
import json
import subprocess

import pytest

from pilotage import programs
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.remote.rests import Rests
from pilotage.versions import indexes
from pilotage.versions.index_reader import read_index
from pilotage.versions.lookups import Query, Want, look_up
from pilotage.versions.rules import Rule
from pilotage.versions.subjects import Subject
from tests.support.fake_registry import basic
from tests.support.web import Site
from tests.versions.engine.asking import judged, listed

INDEX = b"""apiVersion: v1
entries:
  db: [{version: 2.0.0}]
  app:
  - dependencies: [{name: db, version: 9.9.9}]
    version: 1.10
    created: 2024-01-02T03:04:05Z
  - {version: 1.9.0, created: "0001-01-01T00:00:00Z"}
  - {version: 3.0.0, removed: true}
  - {version: [1]}
  - nonsense
"""
LONG_AGO = "Mon, 01 Jan 2024 00:00:00 GMT"


@pytest.fixture
def site():
    with Site() as server:
        server.app = Subject.of_chart("app", server.url)
        yield server


@pytest.fixture(scope="module")
def helm(tmp_path_factory):
    """Runs helm in a folder that has two versions of a chart."""
    folder = tmp_path_factory.mktemp("helm")
    program = programs.install(programs.Package("kubernetes-helm", "4.2.0"), programs.programs_folder()) / "bin/helm"

    def run(*arguments):
        subprocess.run([program, *arguments], cwd=folder, env={"HOME": str(folder)}, check=True, timeout=120)
        return folder

    (folder / "app").mkdir()
    (folder / "app/Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    run("package", "app")
    run("package", "app", "--version=1.1.0+up2")
    return run


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_an_index_that_helm_wrote(helm, site, options):
    site.pages["/index.yaml"] = 200, (helm("repo", "index", ".", *options) / "index.yaml").read_bytes()
    listing = listed(site.app)
    assert set(listing.tags) == set(listing.published) == {"1.0.0", "1.1.0+up2"}
    assert judged(Want("1.0.0", Rule()), listing).value == "1.1.0+up2"


def test_a_chart_that_helm_pushed(helm, registry):
    address = f"oci://{registry.new_image()}"
    helm("push", "app-1.1.0+up2.tgz", address, "--plain-http")
    want = Want("1.0.0", Rule(minimum_age=3600, pin_digest=True))
    listing = listed(Subject.of_chart("app", address), want)
    assert (listing.tags, listing.faults, listing.digests) == (("1.1.0+up2",), {}, {})
    assert listing.published["1.1.0+up2"] < listing.seen["1.1.0+up2"]
    assert judged(want, listing).waiting == "1.1.0+up2"


def test_scalars_are_text_and_gzip_is_unpacked(site):
    site.pages["/index.yaml"] = 200, gzip.compress(INDEX), {"Content-Encoding": "gzip"}
    listing = listed(site.app)
    assert (listing.tags, list(listing.published)) == (("1.10", "1.9.0"), ["1.10"])


@pytest.mark.parametrize("size", [1, 2, 3, 1000])
def test_json_with_surrogates_in_any_pieces(size):
    text = json.dumps({"entries": {"app": [{"description": "\\🚀\\ud", "version": "1.0.0"}]}}, indent="\t")
    file = io.BytesIO(text.encode())
    assert list(read_index(lambda most: file.read(min(most, size)), {"app"})["app"]) == ["1.0.0"]


@pytest.mark.parametrize(
    ("header", "value", "condition"),
    [("ETag", 'W/"1"', "If-None-Match"), ("Last-Modified", LONG_AGO, "If-Modified-Since")],
)
def test_one_download_serves_every_chart_until_it_changes(site, header, value, condition):
    site.pages["/index.yaml"] = lambda asked: (304, b"") if asked.headers[condition] else (200, INDEX, {header: value})

    def ask(previous):
        asked = [Query(Subject.of_chart(name, site.url), Access(), previous=each) for name, each in previous.items()]
        return {query.subject.chart: listing for query, listing in look_up(asked, Rests())}

    first = ask({"app": None, "typo": None})
    assert "There is no chart typo" in first["typo"].error
    assert ask(first) == first
    assert ask({**first, "db": None})["db"].tags == ("2.0.0",)
    assert site.sent(condition) == [None, value, None]


def test_a_change_within_the_same_second_is_not_missed(site):
    site.pages["/index.yaml"] = 200, INDEX, {"Last-Modified": "Fri, 01 Jan 2999 00:00:00 GMT"}
    listed(site.app, previous=listed(site.app))
    assert site.sent("If-Modified-Since") == [None, None]


def test_a_rewritten_index_does_not_make_a_version_young_again(site):
    site.pages["/index.yaml"] = 200, INDEX
    first = listed(site.app)
    site.pages["/index.yaml"] = 200, INDEX.replace(b"2024", b"2025")
    assert listed(site.app, previous=first).published == first.published


def test_a_private_repository(site):
    site.pages["/index.yaml"] = lambda asked: (
        (200, INDEX) if asked.headers["Authorization"] == basic("me", "pw") else (401, {})
    )
    assert "Store a credential" in listed(site.app).error
    assert listed(site.app, credentials=[Credential(address=site.host, username="me", password="pw")]).complete


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, b"\n<!doctype html><p>hunter2"), "login page"),
        ((200, b"Sign in", {"Content-Type": "text/html"}), "login page"),
        ((200, b""), "no entries"),
        ((200, b"[1]"), "no entries"),
        ((200, b"entries:\n  app: [{hunter2"), "not YAML at line"),
        ((200, b"\xff\x00\x01"), "not YAML"),
        ((200, b"entries: " + b"[" * 5000), "not YAML"),
        ((200, b"entries: {app: }"), "no chart app"),
        ((200, gzip.compress(INDEX)[:40], {"Content-Encoding": "gzip"}), "damaged gzip"),
        ((200, gzip.compress(b"#" * 2**21), {"Content-Encoding": "gzip"}), "larger than 1 MiB"),
        ((200, INDEX[:90], {"Content-Length": 9999, "Connection": "close"}), "hung up"),
        ((404, b""), "404"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_index_leaves_the_last_good_one(site, monkeypatch, answer, cause):
    monkeypatch.setattr(indexes, "MAX_INDEX_BYTES", 2**20)
    site.pages["/index.yaml"] = 200, INDEX
    first = listed(site.app)
    site.pages["/index.yaml"] = answer
    listing = listed(site.app, previous=first)
    assert (listing.complete, listing.tags) == (False, first.tags)
    assert cause in listing.error
    assert "hunter2" not in listing.error
