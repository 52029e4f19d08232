"""Bumping by rule. A rule only sets an override: whether its plan waits for review is the cluster's own setting."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from django.utils import timezone

from apps.base.errors import ConflictError
from apps.versions.bumping import Bump, bump_cells
from apps.versions.models import BumpRule, Cell
from pilotage.errors import PilotageError
from pilotage.versions.choosing import is_leap, step
from pilotage.versions.listings import Listing, Want
from pilotage.versions.verdicts import contenders, judge

_STEPS: list[str] = BumpRule.Step.values


class Bumper:
    """Gathers the bumps of many lookups, so that a cluster gets them all in one plan."""

    def __init__(self) -> None:
        self._rules = list(BumpRule.objects.select_related("project", "environment", "cluster"))
        self._bumps: list[Bump] = []

    def wants(self, cells: Iterable[Cell], listing: Listing) -> dict[Cell, Want]:
        """Return what a rule may take for each cell that has one: a patch, say, though there is a newer minor."""
        narrowed = cache(lambda want, up_to: _narrowed(want, listing, up_to))
        return {cell: narrowed(cell.want, rule.up_to) for cell in cells if (rule := self._rule_for(cell))}

    def consider(self, cells: Iterable[Cell], listing: Listing) -> set[Want]:
        """Note the bumps that a whole listing allows, and return the wants that they were judged by."""
        now, wants = timezone.now(), self.wants(cells, listing) if listing.complete else {}
        verdicts = {want: judge(want, listing, now) for want in set(wants.values())}
        for cell, want in wants.items():
            verdict = verdicts[want]
            if verdict.value not in ("", cell.by_rule, cell.bumped) and not verdict.needs_lookup and cell.wanted:
                self._bumps.append(Bump(cell, verdict.value, self._rule_for(cell)))
        return set(verdicts)

    def bump(self) -> set[int | None]:
        """Return the lookups to try again, as a cell or a rule changed after they were judged."""
        again: set[int | None] = set()
        for cluster in {each.cell.cluster for each in self._bumps}:
            bumps = [each for each in self._bumps if each.cell.cluster == cluster]
            try:
                bump_cells(None, bumps)
            except ConflictError:
                again |= {each.cell.lookup_id for each in bumps}
        return again

    def _rule_for(self, cell: Cell) -> BumpRule | None:
        covering = (rule for rule in self._rules if rule.covers(cell))
        return max(covering, key=lambda rule: _STEPS.index(rule.up_to), default=None)


def _narrowed(want: Want, listing: Listing, up_to: str) -> Want:
    try:
        allowed = contenders(want, listing).allowed
    except PilotageError:
        return want

    def is_too_far(tag: str) -> bool:
        size = step(want.tag, tag, want.rule, semver=listing.is_chart)
        return _STEPS.index(size) > _STEPS.index(up_to)

    barred = {*filter(is_too_far, allowed), *(tag for tag in listing.tags if is_leap(want.tag, tag))}
    return replace(want, rule=replace(want.rule, skip=want.rule.skip | barred))
