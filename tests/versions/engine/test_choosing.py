import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilotage.errors import PilotageError
from pilotage.versions.choosing import candidates, is_above, is_leap, step
from pilotage.versions.rules import Rule

LINUXSERVER = Rule(tag_pattern=r"^(?<major>\d+)\.(?<minor>\d+)\.(?P<patch>\d+)-ls(?<build>\d+)$")
PRERELEASES = Rule(exclude_prerelease=False)
PLAIN = Rule()


def allowed(current, tags, rule=PLAIN, **options):
    found = candidates(current, tags.split(), rule, **options)
    assert found == candidates(current, reversed(tags.split()), rule, **options)
    return " ".join(found.allowed)


@pytest.mark.parametrize(
    ("current", "tags", "expected"),
    [
        ("1.9.0", "1.8.0 1.9.0 1.10.0 1.9.1 latest", "1.10.0 1.9.1"),
        ("12.14", "12.15 12.15.0 13 v12.16", "12.15"),
        ("v1.2.3", "v1.2.4 1.2.5", "v1.2.4"),
        ("16-alpine", "17 17-alpine 17.1-alpine 18-alpine3.20", "17-alpine"),
        ("1.2.3.4", "1.2.3.10 1.2.4", "1.2.3.10"),
        ("2024.01.05", "2024.02.01 2023.12.30", "2024.02.01"),
        ("20240105", "20240201 98765432", "20240201"),
        ("distroless-v1.30.1", "distroless-v1.31.0 v1.32.0", "distroless-v1.31.0"),
        ("1.2.3-dev", "1.2.3 1.2.4-dev", "1.2.4-dev"),
        ("1.2.0-rc.1", "1.2.0-rc.2 1.2.0 1.2.0-alpine", "1.2.0"),
        ("3.13.0rc1-slim", "3.13.0 3.13.0-slim", "3.13.0-slim"),
        ("16", "17 12345678 3f2a9c1 123a456 sha-3f2a pr-99", "17"),
        ("4.0.0", "2021.12.16 4.1.0", "4.1.0 2021.12.16"),
    ],
)
def test_a_tag_keeps_its_shape(current, tags, expected):
    assert allowed(current, tags) == expected


def test_equal_versions_do_not_flap():
    assert allowed("1.11.0", "1.11 1.11.0 v1.11.0 1.11.00") == ""
    assert allowed("1.11.0", "1.11 v1.11.0 1.11.0+2", semver=True) == ""


def test_a_commit_of_digits_does_not_win():
    assert allowed("1.4.0", "1.5.0 12345678", Rule(">=1")) == "1.5.0"
    assert allowed("1.4.0", "1.5.0 12345678", Rule(">=1"), semver=True) == "1.5.0"


def test_counters_sort_as_numbers():
    assert allowed("8.9.0-ls101", "8.9.0-ls99 8.9.0-ls102 8.8.0-ls200", LINUXSERVER) == "8.9.0-ls102"
    assert allowed("1.0.0-rc8", "1.0.0-rc9 1.0.0-rc10", PRERELEASES) == "1.0.0-rc10 1.0.0-rc9"


def test_prereleases_are_reached_on_request_and_variants_never():
    assert allowed("1.2.0", "1.3.0-rc.1 1.3.0-beta.2 1.3.0-alpine 1.2.0-rc.9", PRERELEASES) == "1.3.0-rc.1 1.3.0-beta.2"


def test_charts_are_semver():
    assert allowed("1.14.0", "v1.15.0 1.14.1+up2 1.16.0-main.4", semver=True) == "v1.15.0 1.14.1+up2"
    assert allowed("0.1.0-main.9", "0.1.0-main.10 0.1.0", PRERELEASES, semver=True) == "0.1.0 0.1.0-main.10"
    assert allowed("v1.0.0", "1.1.0 v1.1.0", semver=True) == "v1.1.0 1.1.0"
    assert allowed("1.0.0+up1", "1.0.1+up2") == "1.0.1+up2"


@pytest.mark.parametrize(
    ("pattern", "current", "tags", "expected"),
    [
        (r"\.\d*[02468]\.", "1.2.0", "1.3.0 1.4.0 1.4.0-alpine", "1.4.0"),
        (r"(?<major>\d+)\.(?<minor>\d+)", "1.2-slim", "1.3 1.4-slim 1.5-rc1", "1.4-slim"),
        (r"^main-[0-9a-f]+-(?<time>\d+)$", "main-ff-9", "main-0a-10 dev-0b-11", "main-0a-10"),
        (r"^(?<version>[\d.]+)-(?<os>[a-z]+)$", "1.2-slim", "1.10-slim 1.11-full", "1.10-slim"),
        (r"^(?<major>\d+)-jdk(?<variant>\d+)$", "3-jdk17", "3-jdk21 4-jdk17", "4-jdk17"),
        (r"^(?<major>\d+)(?<prerelease>-\w+)?$", "3-x", "3 4-x", "3"),
        (r"^r(?<build>\d+)-(?<major>\d+)$", "r9-1", "r1-2 r10-1", "r1-2 r10-1"),
        (r"(?<n>\d+)", "sha1-x", "sha256-x", ""),
        (r"^[(?<]?(?<n>\d+)$", "1", "P3 2", "2"),
    ],
)
def test_pattern(pattern, current, tags, expected):
    assert allowed(current, tags, Rule(tag_pattern=pattern)) == expected


def test_beyond_is_what_only_the_constraint_keeps_out():
    tags = ["1.3.0", "1.4.0", "2.0.0", "2.1.0", "3.0.0-rc.1", "3.0.0-alpine", "2021.1.1"]
    found = candidates("1.2.0", tags, Rule("^1", skip=frozenset({"1.4.0", "2.1.0"})))
    assert (found.allowed, found.beyond) == (("1.3.0",), "2.0.0")
    assert candidates("1.2.0", ["1.3.0", "2.0.0"], Rule(">=2")).beyond == ""


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("1.2 1.2.0 v1.2.0 1 1.3.0-alpine edge-9.0 77 2021.1.1 latest", "1.2.0"),
        ("0.118.5 2024.1.0 2024.2.0", "2024.2.0"),
    ],
)
def test_no_current_tag_takes_the_newest_plain_version(tags, expected):
    assert allowed("", tags).split()[0] == expected


@pytest.mark.parametrize("current", ["latest", "3f2a9c1", "12345678", "sha-3f2a", "1.1.1w", "9" * 5000])
def test_a_tag_that_is_no_version_says_what_to_do(current):
    with pytest.raises(PilotageError, match=r"is not a version.*tag_pattern"):
        candidates(current, ["1.0.0"], PLAIN)
    assert not is_above(current, "1.0.0", PLAIN)


def test_steps_and_leaps():
    assert [step("1.2.3", tag, PLAIN) for tag in ("2.0.0", "1.3.0", "1.2.4")] == ["major", "minor", "patch"]
    assert step("1.2.0-rc.1", "1.2.0", PLAIN) == step("8.9.0-ls9", "8.9.0-ls10", LINUXSERVER) == "patch"
    assert step("latest", "1.0.0", PLAIN) == "major"
    assert is_leap("v4.0.0", "v2021.12.16")
    assert not any(is_leap(*pair) for pair in [("2023.1", "2024.1"), ("1.0", "9.0"), ("900", "1100"), ("", "2021.1")])


TAGS = st.tuples(
    st.sampled_from(["", "v"]),
    st.lists(st.sampled_from(["0", "1", "01", "10", "2024"]), min_size=1, max_size=3).map(".".join),
    st.sampled_from(["", "-rc1", "-rc.1", "-alpine", "+1"]),
).map("".join)


@settings(deadline=None, max_examples=60)
@given(TAGS, st.lists(TAGS, max_size=30), st.booleans())
def test_no_bump_can_be_followed_by_one_back(current, tags, semver):
    for tag in candidates(current, tags, PRERELEASES, semver=semver).allowed:
        assert is_above(current, tag, PRERELEASES, semver=semver)
        assert current not in candidates(tag, [current], PRERELEASES, semver=semver).allowed
