import gzip

import pytest

from pilotage.versions import paging
from pilotage.versions.lookups import Want
from pilotage.versions.rules import Rule
from tests.support.fake_registry import FakeRegistry
from tests.support.web import Site
from tests.versions.engine.asking import judged, listed

TAGS = "/v2/app/tags/list"


@pytest.fixture
def hosted():
    with FakeRegistry(page_size=3, etags=True) as server:
        yield server


def versions(count):
    return tuple(f"1.0.{patch}" for patch in range(count))


def test_a_tag_on_page_21_is_found(hosted):
    hosted.page_size = 50
    listing = listed(hosted.add("app", *versions(1000), "2.0.0"))
    assert (listing.complete, len(hosted.requests)) == (True, 21)
    assert judged(Want("1.0.999", Rule()), listing).value == "2.0.0"


def test_a_registry_that_cuts_the_list_without_a_link_is_read_whole(registry, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    assert listed(registry.new_image(*versions(5))).tags == versions(5)


@pytest.mark.parametrize("count", [0, 2, 3, 5, 6])
def test_an_unchanged_page_never_hides_a_tag_after_it(hosted, count):
    image = hosted.add("app", *versions(count))
    first = listed(image)
    assert listed(image, previous=first) == first
    hosted.add("app", "2.0.0")
    assert listed(image, previous=first).tags == (*versions(count), "2.0.0")


def test_unchanged_pages_are_not_sent_again(hosted):
    image = hosted.add("app", "sha256-abc.sig", *versions(7))
    first = listed(image)
    hosted.requests.clear()
    assert listed(image, previous=first).tags == versions(7)
    assert hosted.sent("If-None-Match") == [page.etag for page in first.pages]
    del hosted.tags["app"]["1.0.0"]
    assert listed(image, previous=first).tags == versions(7)[1:]


@pytest.mark.parametrize("limit", ["MAX_PAGES", "MAX_TAGS"])
def test_a_cap_makes_a_listing_incomplete(hosted, monkeypatch, limit):
    monkeypatch.setattr(paging, limit, 2)
    listing = listed(hosted.add("app", *versions(9)))
    assert not listing.complete
    assert "the most that are read" in judged(Want("1.0.8", Rule()), listing).message


def test_a_page_that_fails_keeps_what_was_known(hosted):
    image = hosted.add("app", *versions(5))
    first = listed(image)
    hosted.pages[TAGS] = lambda request: (
        (500, {}) if "last" in request.query else (200, {"tags": ["2.0.0"]}, {"Link": "<?last=2.0.0>; rel=next"})
    )
    listing = listed(image, previous=first)
    assert (listing.complete, set(listing.tags)) == (False, {"2.0.0", *versions(5)})
    assert "incomplete after page 1" in listing.error
    hosted.pages.clear()
    assert listed(image, previous=listing) == first


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, {"tags": ["1"]}, {"Link": '<?p=1>; rel="prev", <?p=2>; rel="next"'}), "in a circle"),
        ((200, {"tags": ["1"]}, {"Link": '<ftp://127.0.0.1/a>; rel="next"'}), "not on the web"),
        ((200, b"<html>Sign in</html>"), "login page"),
        ((200, {"tags": [1]}), "no list of tags"),
        ((200, {"status": "ok"}), "no list of tags"),
        ((304, b""), "answered 304"),
        ((404, {}), "There is no"),
        ((403, {}), "may not be read"),
        (None, "hung up"),
    ],
)
def test_bad_answers(hosted, answer, cause):
    hosted.pages[TAGS] = answer
    listing = listed(hosted.add("app"))
    assert not listing.complete
    assert cause in listing.error


def test_gzip_is_read_and_what_is_no_tag_is_left_out(hosted):
    hosted.pages[TAGS] = 200, gzip.compress(b'{"tags": ["1.0", "<b>", "a\\u0000"]}'), {"Content-Encoding": "gzip"}
    assert listed(hosted.add("app")).tags == ("1.0",)


def test_a_link_to_another_host_gets_no_token():
    with FakeRegistry(scheme="Bearer") as hosted, Site() as other:
        other.pages["/more"] = 200, {"tags": ["2"]}
        hosted.list_tags = lambda *_: (200, {"tags": ["1"]}, {"Link": f'<{other.url}/more>; rel="next"'})
        assert listed(hosted.add("app")).tags == ("1", "2")
        assert other.sent("Authorization") == [None]


def test_a_link_to_an_unlisted_host_is_not_followed(hosted):
    hosted.pages[TAGS] = 200, {"tags": ["1"]}, {"Link": f'<http://localhost:{hosted.port}/more>; rel="next"'}
    assert "is not in PILOTAGE_OUTBOUND_HOSTS" in listed(hosted.add("app")).error
    assert len(hosted.requests) == 1
