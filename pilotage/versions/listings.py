"""What is known of a repository, and what an entry wants of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict

from pilotage.versions.rules import Rule

MOST_DATED = 5
"""How many of a want's best candidates have their dates fetched. The others count from when they were first seen."""


class Page(BaseModel):
    """One answer that a listing was read from. `count` of the listing's tags came from it, out of its `size`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    etag: str = ""
    modified: str = ""
    count: int = 0
    size: int = 0
    last: str = ""
    next: str = ""


class Listing(BaseModel):
    """`seen` says when a candidate was first met, and `faults` why a tag's digest or date could not be had."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    tags: tuple[str, ...] = ()
    complete: bool = True
    error: str = ""
    published: dict[str, datetime] = {}
    digests: dict[str, str] = {}
    is_chart: bool = False
    seen: dict[str, datetime] = {}
    faults: dict[str, str] = {}
    pages: tuple[Page, ...] = ()

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def failed(self, cause: object) -> Self:
        return self.but(complete=False, error=str(cause))

    def is_old_enough(self, tag: str, rule: Rule, now: datetime) -> bool:
        since = self.published.get(tag) or self.seen.get(tag)
        return not rule.minimum_age or (since is not None and (now - since).total_seconds() >= rule.minimum_age)


@dataclass(frozen=True)
class Want:
    """`current` is a tag, or `tag@digest`."""

    current: str
    rule: Rule

    @property
    def tag(self) -> str:
        return self.current.partition("@")[0]

    @property
    def digest(self) -> str:
        return self.current.partition("@")[2]

    def pins(self, listing: Listing) -> bool:
        return not listing.is_chart and (self.rule.pin_digest or bool(self.digest))
