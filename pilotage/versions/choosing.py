"""Which tags may follow the current one. `semver` says that they are a chart's versions, which have no variants."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pilotage.errors import PilotageError
from pilotage.versions.ranges import Semver, parse_range
from pilotage.versions.rules import Rule
from pilotage.versions.tags import Version, has_groups, read_all, reader, words

LONGEST_STRIDE = 50
FIRST_YEAR = 2000

_DIGITS = re.compile(r"[0-9]{1,64}")
_PLAIN = re.compile(r"v?[0-9].*")


class NotAVersionError(PilotageError):
    """The current tag has no place in an order."""


@dataclass(frozen=True)
class Candidates:
    """`allowed` has the best first, and leaps last. `reshaped` is the newest that only its `v` or suffix keeps out."""

    allowed: tuple[str, ...] = ()
    beyond: str = ""
    reshaped: str = ""


def candidates(current: str, tags: Iterable[str], rule: Rule, *, semver: bool = False) -> Candidates:
    start = reader(rule.tag_pattern, semver=semver)(current) if current else None
    if current and start is None:
        raise _not_a_version(current, rule, is_chart=semver)
    if start and rule.exclude_prerelease and not (semver or start.prerelease or has_groups(rule.tag_pattern)):
        # Most tags are other variants, and counting dashes is far quicker than reading them.
        dashes = current.partition("+")[0].count("-")
        tags = [tag for tag in tags if tag.count("-") == dashes or "+" in tag]
    skipped = {each.removeprefix("v") for each in rule.skip}
    offered = [
        each
        for each in read_all(tuple(tags), rule.tag_pattern, semver=semver)
        if (start is None or each.order > start.order)
        and not (each.prerelease and rule.exclude_prerelease)
        and each.tag.removeprefix("v") not in skipped
    ]
    if start is None:
        return _within(rule, _first_choices(offered, is_any_shape=semver or bool(rule.tag_pattern)))
    found = _within(rule, _best_first(start, [each for each in offered if each.shape == start.shape]))
    if found.allowed or found.beyond:
        return found
    outline = _outline(current).lstrip("v")
    alike = [each for each in offered if _outline(each.tag).lstrip("v") == outline]
    return Candidates(reshaped=next(iter(_within(rule, _best_first(start, alike)).allowed), ""))


def step(current: str, tag: str, rule: Rule, *, semver: bool = False) -> Literal["major", "minor", "patch"]:
    """A step that cannot be measured counts as major."""
    old, new = map(reader(rule.tag_pattern, semver=semver), (current, tag))
    if not (old and new):
        return "major"
    changed = [one != other for one, other in itertools.zip_longest(old.numbers, new.numbers, fillvalue=0)]
    return "major" if changed[0] else "minor" if any(changed[:2]) else "patch"


def is_above(current: str, tag: str, rule: Rule, *, semver: bool = False) -> bool:
    """Whether `tag` is a later version, whatever its shape and the constraint. Any version is above none."""
    old, new = map(reader(rule.tag_pattern, semver=semver), (current, tag))
    return new is not None and (new.order > old.order if old else not current)


def is_leap(current: str, tag: str) -> bool:
    """Whether the first number grows too much for a release, as from 4.0.0 to a stray 2021.12.16."""
    old, new = _DIGITS.search(current), _DIGITS.search(tag)
    return bool(old and new and int(new[0]) - int(old[0]) > max(LONGEST_STRIDE, int(old[0])))


def _best_first(start: Version, versions: list[Version]) -> list[Version]:
    outline = _outline(start.tag)
    return sorted(
        versions,
        key=lambda each: (
            not is_leap(start.tag, each.tag),
            each.order,
            _outline(each.tag) == outline,
            words(each.tag.partition("+")[2]),
            each.tag,
        ),
        reverse=True,
    )


def _first_choices(versions: list[Version], *, is_any_shape: bool) -> list[Version]:
    """With no tag to go by, a lone number comes last, and so do calendar tags where they are the exception."""
    plain = [each for each in versions if is_any_shape or (_PLAIN.fullmatch(each.tag) and not each.shape[-1])]
    is_calendar = 2 * sum(each.numbers[0] >= FIRST_YEAR for each in plain) > len(plain)
    return sorted(
        plain,
        key=lambda each: (
            is_calendar or each.numbers[0] < FIRST_YEAR,
            len(each.numbers) > 1,
            each.order,
            len(each.numbers),
            -len(each.tag),
            each.tag,
        ),
        reverse=True,
    )


def _within(rule: Rule, ranked: list[Version]) -> Candidates:
    if not rule.constraint:
        return Candidates(tuple(each.tag for each in ranked))
    admits = parse_range(rule.constraint, not rule.exclude_prerelease).admits
    allowed: list[Version] = []
    barred: list[Version] = []
    for each in ranked:
        (allowed if admits(Semver.of(each.numbers, each.prerelease)) else barred).append(each)
    beyond = next((each.tag for each in barred if not allowed or each.order > allowed[0].order), "")
    return Candidates(tuple(each.tag for each in allowed), beyond)


def _outline(tag: str) -> str:
    return _DIGITS.sub("0", tag)


def _not_a_version(current: str, rule: Rule, *, is_chart: bool) -> NotAVersionError:
    if is_chart and not has_groups(rule.tag_pattern):
        return NotAVersionError(f"'{current[:128]}' is not a version. Set one, and put any range in `constraint`.")
    if has_groups(rule.tag_pattern):
        return NotAVersionError(f"The tag_pattern finds no numbers in '{current[:128]}'. Correct one of the two.")
    return NotAVersionError(
        f"'{current[:128]}' is not a version, so nothing can be newer. Set a version such as 1.2.3, "
        "or give the entry a tag_pattern with named groups, or pin an image's digest to follow the tag."
    )
