from datetime import UTC, datetime, timedelta

import pytest

from pilotage.versions.rules import Rule
from pilotage.versions.verdicts import Listing, Verdict, Want, judge, value_for

NOW = datetime(2026, 6, 1, tzinfo=UTC)
OLD, NEW, NEXT = (f"sha256:{each * 64}" for each in "abc")
TAGS = ("1.0.0", "1.0.1", "1.1.0", "2.0.0", "latest")
WEEK = 7 * 86_400


def verdict(current, listing=None, **rule):
    return judge(Want(current, Rule(**rule)), Listing(**{"tags": TAGS, **(listing or {})}), NOW)


def days_ago(days):
    return NOW - timedelta(days)


def test_outdated_and_current():
    assert verdict("1.0.0", constraint="^1") == Verdict("outdated", "1.1.0", "1.1.0", "minor", beyond="2.0.0")
    assert verdict("1.1.0", constraint="^1") == Verdict("current", "1.1.0", beyond="2.0.0")
    assert verdict("").value == "2.0.0"


@pytest.mark.parametrize("failure", [{"error": "Down."}, {"complete": False}])
def test_a_failed_listing_is_never_current(failure):
    newest, behind = verdict("2.0.0", failure), verdict("1.0.0", failure, pin_digest=True)
    assert (newest.status, behind.status) == ("error", "outdated")
    assert newest.message == behind.message != ""
    assert not behind.needs_lookup


@pytest.mark.parametrize(
    ("current", "rule", "cause"),
    [
        ("latest", {}, "is not a version"),
        (f"@{OLD}", {}, "digest alone"),
        ("1.0.0", {"tag_pattern": r"^v(?<n>\d+)"}, "finds no numbers"),
        ("1.0.0", {"constraint": "newest"}, "not an npm range"),
        ("", {"constraint": "^9"}, "No tag is a version"),
    ],
)
def test_errors(current, rule, cause):
    found = verdict(current, **rule)
    assert (found.status, found.value) == ("error", "")
    assert cause in found.message


def test_an_empty_repository_is_not_current():
    assert verdict("1.0.0", {"tags": ()}).status == "error"


def test_caveats():
    assert "is not among" in verdict("3.0.0").message
    assert "1.1-alpine3.20 is newer" in verdict("1.0-alpine3.19", {"tags": ("1.1-alpine3.20", "1.2")}).message
    assert verdict("1.0.0", {"tags": ("v1.0.0",), "is_chart": True}).message == ""


def test_digests():
    known = {"digests": {"1.1.0": NEW, "latest": NEW, "2.0.0": NEXT}}
    assert verdict(f"2.0.0@{NEXT}", known) == Verdict("current", "2.0.0")
    assert verdict("2.0.0", known, pin_digest=True) == Verdict("outdated", "2.0.0", f"2.0.0@{NEXT}", "digest")
    assert verdict(f"latest@{OLD}", known) == Verdict("outdated", "latest", f"latest@{NEW}", "digest", moved=True)
    assert verdict(f"1.1.0@{OLD}", known) == Verdict("outdated", "2.0.0", f"2.0.0@{NEXT}", "major", moved=True)
    assert verdict("1.0.0", {"is_chart": True}, pin_digest=True) == Verdict("outdated", "2.0.0", "2.0.0", "major")


def test_a_tag_is_never_paired_with_an_unknown_digest():
    assert verdict(f"1.0.0@{OLD}") == Verdict("outdated", "2.0.0", "", "major", needs_lookup=True)
    assert value_for(Want(f"1.0.0@{OLD}", Rule()), "2.0.0", Listing()) is None
    failed = verdict(f"2.0.0@{OLD}", {"faults": {"2.0.0": "Gone."}})
    assert failed == Verdict("error", "2.0.0", message="Gone.")


def test_minimum_age():
    dates = {"published": {"2.0.0": days_ago(1), "1.1.0": days_ago(7)}}
    assert verdict("1.0.0", dates, minimum_age=WEEK) == Verdict("outdated", "1.1.0", "1.1.0", "minor", waiting="2.0.0")
    assert verdict("1.1.0", dates, minimum_age=WEEK) == Verdict("current", "1.1.0", waiting="2.0.0")
    undated = verdict("1.0.0", dates, minimum_age=2 * WEEK)
    assert (undated.value, undated.needs_lookup) == ("", True)


def test_an_old_leap_does_not_overtake_a_young_release():
    stray = {"tags": ("4.1.0", "2021.1.1"), "published": {"4.1.0": days_ago(1), "2021.1.1": days_ago(999)}}
    held = verdict("4.0.0", stray, minimum_age=WEEK)
    assert (held.value, held.waiting) == ("", "4.1.0")
    assert verdict("4.1.0", stray).leap
