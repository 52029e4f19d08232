"""Reading a tag as a version. A tag that is none reads as None, and is never coerced into one."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pilotage.versions.patterns import compile_pattern

MAX_LENGTH = 256
SEMVER_NAMES = ("major", "minor", "patch")

# A bare -dev or -nightly names a variant of an image, so only a numbered one is a prerelease.
_STAGE = r"(?i:(?:alpha|beta|rc|preview|pre|snapshot)(?:[.-]?[0-9]+)?|(?:dev|m)\.?[0-9]+)(?:\.[0-9]+)*"
_TAG = re.compile(
    rf"((?:[A-Za-z]+[-_])*[vV]?)([0-9]+(?:\.[0-9]+)*)(?:[-._]?({_STAGE})|([ab][0-9]+))?"
    r"((?:[-_]|\.[A-Za-z])[^+]*)?(?:\+.*)?"
)
_SEMVER = re.compile(r"v?([0-9]+(?:\.[0-9]+){0,2})(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?")
_STAGE_WITHIN = re.compile(rf"(?<![A-Za-z]){_STAGE}(?![A-Za-z])")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_MOMENT = re.compile(r"20[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])[0-9]{0,6}|1[4-9][0-9]{8}")
_DOTTED = re.compile(r"[0-9]+(?:\.[0-9]+)*")
_RUNS = re.compile(r"([0-9]+)|([A-Za-z]+)")

Words = tuple[tuple[bool, int, str], ...]


class Version(NamedTuple):
    """Only versions of one `shape` follow one another."""

    tag: str
    numbers: tuple[int, ...]
    prerelease: str
    shape: tuple[object, ...]
    order: tuple[tuple[int, ...], bool, Words]


def _version(tag: str, numbers: tuple[int, ...], prerelease: str, shape: tuple[object, ...]) -> Version:
    counted = numbers
    while counted and not counted[-1]:
        counted = counted[:-1]
    return Version(tag, numbers, prerelease, shape, (counted, not prerelease, words(prerelease) if prerelease else ()))


Reader = Callable[[str], Version | None]


@functools.lru_cache(maxsize=1024)
def words(text: str) -> Words:
    """Sorts rc9 before rc10."""
    return tuple((bool(word), int(digits or 0), word.lower()) for digits, word in _RUNS.findall(text))


def reader(pattern: str, *, semver: bool) -> Reader:
    if has_groups(pattern):
        compiled = compile_pattern(pattern)
        return functools.partial(_read_groups, compiled, _places(compiled.groupindex))
    return read_semver if semver else read_tag


@functools.lru_cache(maxsize=4)
def read_all(tags: tuple[str, ...], pattern: str, *, semver: bool) -> tuple[Version, ...]:
    """Read the tags that a pattern lets through. It remembers, as the clusters that share an entry ask in a row."""
    names = [tag for tag in dict.fromkeys(tags) if tag.isascii() and not tag.startswith("sha256-")]
    if pattern and not has_groups(pattern):
        search = compile_pattern(pattern).search
        names = [tag for tag in names if search(tag.encode())]
    return tuple(filter(None, map(reader(pattern, semver=semver), names)))


def has_groups(pattern: str) -> bool:
    return bool(pattern and compile_pattern(pattern).groupindex)


def read_tag(tag: str) -> Version | None:
    found = len(tag) <= MAX_LENGTH and _TAG.fullmatch(tag)
    if not found:
        return None
    prefix, dotted, stage, letter, suffix = found.groups("")
    if "." not in dotted and (len(prefix) > 1 or _is_commit(tag.partition("-")[0])):
        return None
    numbers = tuple(map(int, dotted.split(".")))
    return _version(tag, numbers, stage or letter, (prefix, len(numbers), suffix))


def read_semver(tag: str) -> Version | None:
    found = len(tag) <= MAX_LENGTH and _SEMVER.fullmatch(tag)
    if not found or _is_commit(found[1]):
        return None
    return _version(tag, tuple(map(int, found[1].split("."))), found[2] or "", ())


def _is_commit(text: str) -> bool:
    return bool(_COMMIT.fullmatch(text)) and not _MOMENT.fullmatch(text)


def _places(groups: dict[str, int]) -> list[tuple[str, int | None]]:
    """Return the groups by weight: major, minor and patch, and then the others as they are written."""
    first = SEMVER_NAMES if "major" in groups else [name for name in SEMVER_NAMES if name in groups]
    others = sorted(groups.keys() - set(first), key=groups.__getitem__)
    return [(name, groups.get(name)) for name in (*first, *others)]


def _read_groups(pattern: Any, places: list[tuple[str, int | None]], tag: str) -> Version | None:
    found = len(tag) <= MAX_LENGTH and tag.isascii() and pattern.search(tag.encode())
    if not found:
        return None
    start, end = found.span()
    numbers: list[int] = []
    shape = [tag[:start], tag[end:]]
    prerelease = stage[0] if (stage := _STAGE_WITHIN.search(tag)) else ""
    for name, place in places:
        text = ((place and found.group(place)) or b"").decode()
        if name == "prerelease":
            prerelease = text.lstrip("-._")
        elif name in ("variant", "compatibility") or (text and not _DOTTED.fullmatch(text)):
            shape.append(text)
        else:
            numbers += map(int, (text or "0").split("."))
    return _version(tag, tuple(numbers), prerelease, (*shape, len(numbers))) if numbers else None
