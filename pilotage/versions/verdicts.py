"""What a listing means for one entry. Nothing here asks a server."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from pilotage.errors import PilotageError
from pilotage.remote.images import TAG
from pilotage.versions.choosing import Candidates, NotAVersionError, candidates, is_leap, step
from pilotage.versions.listings import MOST_DATED, Listing, Want
from pilotage.versions.patterns import compile_pattern

__all__ = ["Listing", "Verdict", "Want", "contenders", "judge", "value_for"]


@dataclass(frozen=True)
class Verdict:
    """`latest` is the tag to be on, and `value` what a bump sets. `waiting` is a better tag that is too young."""

    status: Literal["current", "outdated", "error"]
    latest: str = ""
    value: str = ""
    step: Literal["major", "minor", "patch", "digest", ""] = ""
    moved: bool = False
    leap: bool = False
    beyond: str = ""
    waiting: str = ""
    message: str = ""
    needs_lookup: bool = False

    @property
    def failed(self) -> bool:
        """A lookup that failed may know of a newer version all the same."""
        return self.status != "current" and bool(self.message)


def value_for(want: Want, tag: str, listing: Listing) -> str | None:
    """Return what a bump to a tag sets, or None if that takes a digest which is not known."""
    if not want.pins(listing):
        return tag
    return f"{tag}@{listing.digests[tag]}" if tag in listing.digests else None


def contenders(want: Want, listing: Listing) -> Candidates:
    """Return the candidates, of which a leap is one only where there is no other."""
    if want.digest and listing.is_chart:
        raise NotAVersionError("A chart's version takes no digest. Remove it.")
    if want.digest and not want.tag:
        raise NotAVersionError("A digest alone names no version to follow. Write it as tag@sha256:….")
    try:
        found = candidates(want.tag, listing.tags, want.rule, semver=listing.is_chart)
    except NotAVersionError:
        if want.pins(listing) and TAG.fullmatch(want.tag):
            return Candidates()
        raise
    return replace(found, allowed=tuple(tag for tag in found.allowed if not is_leap(want.tag, tag)) or found.allowed)


def judge(want: Want, listing: Listing, now: datetime) -> Verdict:
    try:
        found = contenders(want, listing)
    except PilotageError as error:
        cause = str(error) if isinstance(error, NotAVersionError) else f"The constraint or tag_pattern {error}."
        return Verdict("error", want.tag, message=cause)
    allowed, pins = found.allowed, want.pins(listing)
    best = next((tag for tag in allowed if listing.is_old_enough(tag, want.rule, now)), "")
    held = allowed[: allowed.index(best)] if best else allowed
    latest = best or want.tag
    moved = bool(pins and want.digest) and listing.digests.get(want.tag, want.digest) != want.digest

    undated = [tag for tag in held[:MOST_DATED] if tag not in listing.published]
    unpinned = [tag for tag in (latest, want.tag, found.beyond) if pins and tag and tag not in listing.digests]
    lacking = [*undated, *unpinned]
    fault = _failure(listing) or next(
        (listing.faults[tag] for tag in lacking if tag in listing.faults and tag != found.beyond), ""
    )
    verdict = Verdict(
        "error" if fault else "current",
        latest,
        moved=moved,
        beyond=found.beyond,
        waiting=held[0] if held else "",
        message=fault,
        needs_lookup=not _failure(listing) and any(tag not in listing.faults for tag in lacking),
    )
    value = value_for(want, latest, listing) or ""
    if best:
        size = step(want.tag, best, want.rule, semver=listing.is_chart)
        return replace(verdict, status="outdated", value=value, step=size, leap=is_leap(want.tag, best))
    if moved or (pins and want.tag and not want.digest and not fault):
        return replace(verdict, status="outdated", value=value, step="digest")
    if not (fault or listing.tags or listing.digests):
        return replace(verdict, status="error", message="The repository has no versions. Check its name.")
    if not (fault or want.tag or held):
        return replace(verdict, status="error", message="No tag is a version that the entry allows. Check its rules.")
    if (
        not fault
        and want.rule.tag_pattern
        and not any(map(compile_pattern(want.rule.tag_pattern).search, listing.tags))
    ):
        return replace(verdict, status="error", message="The tag_pattern matches no tag. Correct it.")
    return replace(verdict, message=fault or _caveat(want, listing, found))


def _failure(listing: Listing) -> str:
    return listing.error or ("" if listing.complete else "Only a part of the versions was listed. Check again.")


def _caveat(want: Want, listing: Listing, found: Candidates) -> str:
    if found.reshaped:
        return (
            f"{found.reshaped} is newer, but differs in its prefix or suffix. "
            "Set it yourself, or follow such tags by a tag_pattern with named groups."
        )
    spellings = (want.tag, f"v{want.tag}", want.tag.removeprefix("v")) if listing.is_chart else (want.tag,)
    if want.tag and not any(each in listing.tags for each in spellings):
        return f"{want.tag} is not among the versions that are listed. Check that it exists."
    return ""
