"""Fetching the few digests and dates that the wants of a repository need."""

import contextlib
from collections.abc import Collection
from datetime import datetime

from pilotage.errors import PilotageError
from pilotage.remote.registry import Registry
from pilotage.versions import dates
from pilotage.versions.listings import MOST_DATED, Listing, Want
from pilotage.versions.patience import patiently
from pilotage.versions.verdicts import contenders


class Details:
    """Asks for each once, however many listings it fills in. An index, which has no registry, has no more to give."""

    def __init__(self, registry: Registry | None, now: datetime) -> None:
        self._registry, self._now = registry, now
        self._digests: dict[str, str] = {}
        self._dates: dict[str, datetime | None] = {}
        self._faults: dict[str, str] = {}

    def fill(self, listing: Listing, wants: Collection[Want]) -> Listing:
        """Dates are kept while their tags last. No digest is, as a tag may have moved."""
        tags = set(listing.tags) if listing.published or listing.seen else set()
        filled = listing.but(
            published={tag: date for tag, date in listing.published.items() if tag in tags},
            seen={tag: date for tag, date in listing.seen.items() if tag in tags},
            digests={},
            faults={},
        )
        for want in wants:
            if want.rule.minimum_age or want.pins(listing):
                with contextlib.suppress(PilotageError):  # A want that cannot be met is for its verdict to explain.
                    self._serve(want, filled)
        return filled

    def _serve(self, want: Want, listing: Listing) -> None:
        found = contenders(want, listing)
        if want.rule.minimum_age:
            for tag in found.allowed:
                listing.seen.setdefault(tag, self._now)
            for tag in found.allowed[:MOST_DATED]:
                if tag not in listing.published:
                    self._date(tag, listing)
                if listing.is_old_enough(tag, want.rule, self._now):
                    break
        if want.pins(listing):
            best = next((tag for tag in found.allowed if listing.is_old_enough(tag, want.rule, self._now)), "")
            for tag in filter(None, (want.tag, best, *found.allowed[:1], found.beyond)):
                self._digest(tag, listing)

    def _date(self, tag: str, listing: Listing) -> None:
        if (registry := self._registry) and tag not in self._dates and tag not in self._faults:
            try:
                self._dates[tag] = patiently(lambda: dates.created(registry, tag.replace("+", "_"), self._now))
            except PilotageError as error:
                self._faults[tag] = str(error)
        if registry is None or tag in self._dates:
            listing.published[tag] = self._dates.get(tag) or listing.seen[tag]
        else:
            listing.faults[tag] = self._faults[tag]

    def _digest(self, tag: str, listing: Listing) -> None:
        if (registry := self._registry) and tag not in self._digests:
            try:
                self._digests[tag] = patiently(lambda: registry.digest(tag))
            except PilotageError as error:
                self._digests[tag], self._faults[tag] = "", str(error)
        if self._digests[tag]:
            listing.digests[tag] = self._digests[tag]
        else:
            listing.faults[tag] = self._faults[tag]
