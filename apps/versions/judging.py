"""Putting what a listing means into cells."""

from collections.abc import Iterable
from functools import cache

from django.utils import timezone

from apps.versions.models import Cell, Lookup
from pilotage.versions.listings import Want
from pilotage.versions.verdicts import Verdict, judge


def judge_cells(lookup: Lookup, cells: Iterable[Cell]) -> bool:
    """Set their verdicts, without saving them. Return whether any needs something that the lookup has yet to fetch."""
    listing, now, needs_lookup = lookup.listing, timezone.now(), False
    if listing is None:
        return False

    @cache
    def verdict_on(want: Want) -> Verdict:
        return judge(want, listing, now)

    for cell in cells:
        verdict = verdict_on(cell.want)
        for name in Cell.VERDICT:
            setattr(cell, name, lookup.checked_at if name == "checked_at" else getattr(verdict, name))
        if verdict.needs_lookup and cell.status == Cell.Status.CURRENT:
            cell.status = Cell.Status.UNCHECKED
        needs_lookup |= verdict.needs_lookup
    return needs_lookup
