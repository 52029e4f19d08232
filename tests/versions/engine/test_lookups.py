import threading
from datetime import UTC, datetime, timedelta

import pytest

from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.remote.rests import Rests
from pilotage.versions import lookups
from pilotage.versions.listings import MOST_DATED
from pilotage.versions.lookups import Query, Want, look_up
from pilotage.versions.rules import Rule
from pilotage.versions.subjects import Subject
from tests.support.fake_registry import OCI_INDEX, OCI_MANIFEST, FakeRegistry, basic
from tests.support.web import stand_in
from tests.versions.engine.asking import judged, listed

AGED = Want("1.0.0", Rule(minimum_age=7 * 86_400))


@pytest.fixture
def hosted():
    with FakeRegistry() as server:
        yield server


def days_ago(days):
    return datetime.now(UTC) - timedelta(days)


def dated(days):
    return {"annotations": {"org.opencontainers.image.created": days_ago(days).isoformat()}}


def queries(server, count):
    return [Query(Subject.of_image(server.add(f"app{n}", "1.0.0")), Access()) for n in range(count)]


def test_a_pinned_tag_is_followed_as_it_moves(registry):
    image = registry.new_image("1.0.0", "1.1.0", "2.0.0", "latest")
    digests = {tag: registry.crane("digest", f"{image}:{tag}") for tag in ("1.0.0", "1.1.0", "2.0.0", "latest")}
    wants = Want("1.0.0", Rule("^1", pin_digest=True)), Want(f"latest@{digests['latest']}", Rule())
    first = listed(image, *wants)
    assert first.digests == digests
    assert [judged(want, first).value for want in wants] == [f"1.1.0@{digests['1.1.0']}", ""]
    moved = registry.push(image, "latest")
    assert judged(wants[1], listed(image, *wants, previous=first)).value == f"latest@{moved}"


def test_a_pinned_tag_that_is_gone_is_an_error(registry):
    want = Want("3.0.0", Rule(pin_digest=True))
    verdict = judged(want, listed(registry.new_image("1.0.0"), want))
    assert (verdict.status, verdict.needs_lookup) == ("error", False)
    assert "There is no" in verdict.message


def test_dates_are_read_until_one_is_old_enough(registry):
    image = registry.new_image("1.1.0", "1.2.0", created=days_ago(30))
    registry.push(image, "1.3.0")
    listing = listed(image, AGED)
    verdict = judged(AGED, listing)
    assert set(listing.published) == {"1.3.0", "1.2.0"}
    assert (verdict.value, verdict.waiting, verdict.needs_lookup) == ("1.2.0", "1.3.0", False)


@pytest.mark.parametrize("year", [1970, 2999])
def test_an_implausible_date_counts_from_first_sight(registry, year):
    before, image = datetime.now(UTC), registry.new_image("1.1.0", created=datetime(year, 1, 1, tzinfo=UTC))
    first = listed(image, AGED)
    assert before <= first.published["1.1.0"] <= datetime.now(UTC)
    assert listed(image, AGED, previous=first) == first


def test_dates_are_fetched_for_a_few_and_only_once(hosted):
    for minor in range(1, 20):
        hosted.push("app", f"1.{minor}.0", **dated(1))
    listing = listed(hosted.add("app"), AGED, previous=listed(hosted.add("app"), AGED))
    assert len(hosted.asked("/manifests/")) == MOST_DATED
    assert not judged(AGED, listing).needs_lookup
    assert listing.is_old_enough("1.1.0", AGED.rule, days_ago(-8))


def test_the_date_of_an_index_is_that_of_an_image_in_it(hosted):
    config = hosted.store({"created": "2024-01-02T03:04:05.123456789Z"})
    image = {"digest": hosted.store({"mediaType": OCI_MANIFEST, "config": {"digest": config}})}
    hosted.push("app", "1.1.0", OCI_INDEX, manifests=[{"digest": "", "platform": {"os": "unknown"}}, image])
    assert listed(hosted.add("app"), AGED).published["1.1.0"].year == 2024


def test_docker_hub_is_asked_once_and_keeps_its_last_pulls(monkeypatch):
    with FakeRegistry(scheme="Bearer") as hub:
        hub.realm, hub.pulls_left = "https://auth.docker.io/token", 21
        stand_in(monkeypatch, {"registry-1.docker.io": hub, "auth.docker.io": hub})
        hub.add("library/php", *(f"0.{n}" for n in range(15_000)))
        for tag in ("1.1.0", "1.2.0"):
            hub.push("library/php", tag, **dated(1))
        listing = listed("php", AGED)
    assert (len(listing.tags), len(hub.asked("/tags/")), hub.pulls_left) == (15_002, 2, 20)
    assert "last allowed pulls" in judged(AGED, listing).message


def test_a_listing_is_shared_only_under_one_credential():
    with FakeRegistry(scheme="Basic", login=basic("me", "hunter2")) as hosted:
        subject = Subject.of_image(hosted.add("app", "1.0.0"))
        mine = Credential(address=hosted.host, username="me", password="hunter2")
        unrelated = Credential(address="git.invalid", password="other")
        asked = [Query(subject, Access(each)) for each in [(mine,), (unrelated, mine), ()]]
        found = {id(query): listing for query, listing in look_up(asked, Rests())}
    assert [found[id(query)].tags for query in asked] == [("1.0.0",), ("1.0.0",), ()]
    assert hosted.sent("Authorization").count(hosted.login) == 1


def test_a_host_is_asked_in_parallel_within_its_bound(hosted):
    together, threads, list_tags = threading.Barrier(lookups.MOST_FOR_HOST, timeout=60), set(), hosted.list_tags

    def gathered(*arguments):
        threads.add(threading.current_thread())
        together.wait()
        return list_tags(*arguments)

    hosted.list_tags = gathered
    found = list(look_up(queries(hosted, 2 * lookups.MOST_FOR_HOST), Rests()))
    assert [listing.error for _, listing in found] == [""] * 2 * lookups.MOST_FOR_HOST
    assert len(threads) == lookups.MOST_FOR_HOST


def test_a_throttling_host_is_left_alone_and_holds_up_no_other(hosted, registry):
    rests, good = Rests(), Query(Subject.of_image(registry.new_image("1.0.0")), Access())
    hosted.throttle(600)
    found = list(look_up([*queries(hosted, 30), good], rests))
    assert [query for query, listing in found if listing.complete] == [good]
    assert sum("throttling" in listing.error for _, listing in found) == 30
    assert len(hosted.requests) <= lookups.MOST_FOR_HOST
    assert list(rests.known) == [hosted.host]


def test_a_short_rest_is_sat_out(hosted):
    answers = [(200, {"tags": ["1"]}), (429, {}, {"Retry-After": "1"})]
    hosted.pages["/v2/app/tags/list"] = lambda _: answers.pop()
    assert listed(hosted.add("app")).tags == ("1",)


def test_an_outage_keeps_the_last_listing(hosted):
    hosted.push("app", "1.0.0")
    image, want = hosted.add("app"), Want("1.0.0", Rule(pin_digest=True))
    first = listed(image, want)
    hosted.fail(503)
    failed = listed(image, want, previous=first)
    assert failed == first.failed(f"{hosted.host} is unavailable (503). Check its health.")
    hosted.recover()
    assert listed(image, want, previous=failed) == first


def test_a_bug_fails_one_lookup_and_is_not_quoted(hosted, monkeypatch):
    monkeypatch.setattr(lookups, "list_tags", lambda *_: {}["hunter2"])
    ((_, listing),) = look_up(queries(hosted, 1), Rests())
    assert "unexpected error" in listing.error
    assert "hunter2" not in listing.error
