"""npm's version ranges, with the commas and `!=` that Helm and Flux add to them."""

import functools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from pilotage.errors import PilotageError

MAX_LENGTH = 500

_NUMBER = r"[0-9]{1,20}|[xX*]"
_PARTS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_PARTIAL = re.compile(rf"v?({_NUMBER})(?:\.({_NUMBER})(?:\.({_NUMBER})(?:-({_PARTS}))?(?:\+{_PARTS})?)?)?")
_TERM = re.compile(r"(?:(<=|>=|!=|~>|[<>=~^]) ?)?([^ ]+)")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


class RangeError(PilotageError):
    """Its message is a clause, to follow the name of a field."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"is not an npm range ({cause}). Write one such as ^1.2 or >=1.2 <2")


class Semver(NamedTuple):
    """Sorts as the specification says."""

    numbers: tuple[int, ...]
    is_release: bool
    prerelease: tuple[tuple[bool, int, str], ...]

    @classmethod
    def of(cls, numbers: Sequence[int], prerelease: str = "") -> Self:
        parts = prerelease.split(".") if prerelease else ()
        ranked = tuple((False, int(part), "") if part.isdecimal() else (True, 0, part) for part in parts)
        return cls((*numbers, 0, 0, 0)[:3], not prerelease, ranked)


class _Bound(NamedTuple):
    holds: Callable[[Semver, Semver], bool]
    version: Semver


@dataclass(frozen=True)
class Range:
    alternatives: tuple[tuple[_Bound, ...], ...]
    with_prereleases: bool

    def admits(self, version: Semver) -> bool:
        return any(
            all(bound.holds(version, bound.version) for bound in bounds)
            and (version.is_release or self.with_prereleases or _invite(bounds, version))
            for bounds in self.alternatives
        )


def _invite(bounds: Sequence[_Bound], prerelease: Semver) -> bool:
    return any(not each.version.is_release and each.version.numbers == prerelease.numbers for each in bounds)


@functools.lru_cache(maxsize=512)
def parse_range(text: str, with_prereleases: bool = False) -> Range:
    if len(text) > MAX_LENGTH:
        raise RangeError(f"it has over {MAX_LENGTH} characters")
    lowest = "0" if with_prereleases else ""
    alternatives = (" ".join(each.replace(",", " ").split()) for each in text.split("||"))
    return Range(tuple(tuple(_alternative(each, lowest)) for each in alternatives), with_prereleases)


def _alternative(text: str, lowest: str) -> Iterator[_Bound]:
    """`lowest` is the prerelease at which a lower bound starts, when it names none."""
    start, hyphen, end = text.partition(" - ")
    if hyphen:
        numbers, prerelease = _partial(start)
        yield _Bound(operator.ge, Semver.of(numbers, prerelease or lowest))
        yield from _term("<=", *_partial(end), lowest)
        return
    for sign, version in _TERM.findall(text):
        yield from _term(sign or "=", *_partial(version), lowest)


def _partial(text: str) -> tuple[list[int], str]:
    """Return the numbers before any wildcard, and the prerelease."""
    found = _PARTIAL.fullmatch(text)
    if not found:
        raise RangeError(f"'{text[:40]}' is not a version of up to three numbers")
    numbers: list[int] = []
    for part in found.groups("")[:3]:
        if not part.isdecimal():
            return numbers, ""
        numbers.append(int(part))
    return numbers, found[4] or ""


def _term(sign: str, numbers: list[int], prerelease: str, lowest: str) -> list[_Bound]:
    if not numbers:
        return [_Bound(operator.lt, Semver.of([], "0"))] if sign in ("<", ">", "!=") else []
    is_whole = len(numbers) == 3
    floor = Semver.of(numbers, prerelease if is_whole else lowest)
    if sign in ("~", "~>", "^"):
        first_used = next((place for place, number in enumerate(numbers, 1) if number), len(numbers))
        kept = numbers[: first_used if sign == "^" else 2]
        return [_Bound(operator.ge, floor), _Bound(operator.lt, _after(kept, "0"))]
    if is_whole:
        return [_Bound(_COMPARISONS.get(sign, operator.ne), floor)]
    below_next = _Bound(operator.lt, _after(numbers, "0"))
    return {
        "=": [_Bound(operator.ge, floor), below_next],
        "!=": [_Bound(lambda version, _: list(version.numbers[: len(numbers)]) != numbers, floor)],
        ">": [_Bound(operator.ge, _after(numbers, lowest))],
        ">=": [_Bound(operator.ge, floor)],
        "<": [_Bound(operator.lt, Semver.of(numbers, "0"))],
        "<=": [below_next],
    }[sign]


def _after(numbers: list[int], prerelease: str) -> Semver:
    return Semver.of([*numbers[:-1], numbers[-1] + 1], prerelease)
