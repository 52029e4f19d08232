"""One version entry of one instance: its rule, every newer version, and those that are skipped."""

from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.base.views.links import VERSIONS, url_of
from apps.base.views.requests import PageRequest, done, refusal_as_message
from apps.versions import actions
from apps.versions.models import Cell
from apps.versions.views.grid import visible_cells
from pilotage.versions.choosing import step
from pilotage.versions.listings import Listing
from pilotage.versions.verdicts import value_for

MOST_OFFERS = 20


class Offer(NamedTuple):
    """`value` is None while its digest is not known."""

    tag: str
    step: str
    value: str | None
    is_young: bool


def detail(request: PageRequest, pk: int) -> HttpResponse:
    cell = _find(request, pk)
    listing = cell.lookup.listing if cell.lookup else None
    tags = list(actions.offered(cell, listing))
    skips = cell.cluster.project.skips.filter(template=cell.template, entry=cell.name).select_related("created_by")
    context = {
        "title": cell.name,
        "parent": VERSIONS,
        "cell": cell,
        "rule": cell.want.rule,
        "offers": [_offer(cell, tag, listing) for tag in tags[:MOST_OFFERS]] if listing else [],
        "more_offers": len(tags[MOST_OFFERS:]),
        "skips": skips,
        "skipped_in_files": sorted(cell.want.rule.skip - {skip.version for skip in skips}),
    }
    return render(request, "versions/cell.html", context)


@require_POST
def skip(request: PageRequest, pk: int) -> HttpResponse:
    cell = _find(request, pk)
    with refusal_as_message(request):
        made = actions.skip_version(request.user, cell, request.POST.get("version", ""))
        return done(request, f"{made.version} is no longer offered, on any cluster.", cell)
    return redirect(url_of(cell))


@require_POST
def unskip(request: PageRequest, pk: int, skip: int) -> HttpResponse:
    cell = _find(request, pk)
    row = get_object_or_404(cell.cluster.project.skips, pk=skip)
    actions.remove_skip(request.user, row)
    return done(request, f"{row.version} is offered again.", cell)


def _find(request: PageRequest, pk: int) -> Cell:
    return get_object_or_404(visible_cells(request).select_related("lookup"), pk=pk)


def _offer(cell: Cell, tag: str, listing: Listing) -> Offer:
    want = cell.want
    size = step(want.tag, tag, want.rule, semver=listing.is_chart)
    return Offer(tag, size, value_for(want, tag, listing), not listing.is_old_enough(tag, want.rule, timezone.now()))
