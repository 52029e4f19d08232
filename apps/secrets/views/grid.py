"""Each secret by cluster, and one secret on all of its clusters."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, cast

from django.contrib import messages
from django.db.models import Case, Q, When
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.template.defaultfilters import pluralize
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, reach
from apps.base.views.links import SECRETS, url_of
from apps.base.views.listing import Filter, Listing, Option, page_of
from apps.base.views.requests import PageRequest
from apps.clusters.views.lookups import cluster_filter, environment_filter, find_cluster
from apps.projects.models import Project
from apps.projects.views.lookups import project_filter
from apps.secrets import actions
from apps.secrets.grid import WORST_FIRST, Cell, Grid, Row, columns
from apps.secrets.models import Connector, Use
from apps.secrets.views.lookups import expiry
from apps.site.templatetags.states import LOOKS, state

MOST_COLUMNS_IN_WORDS = 4
STANDINGS = [str(each) for each in LOOKS["secret"]]


class Line(NamedTuple):
    """A row of the grid, with what is said of it as a whole."""

    row: Row
    cells: list[tuple[str, str]]
    """Each column's cluster, and how the secret stands there, if it is used there."""
    counts: list[tuple[str, str]]
    """Each standing, and the one cluster or the number of clusters that have it."""
    worst: Cell
    workloads: list[str]
    changed_at: datetime | None
    expires_at: datetime | None

    @property
    def expiry(self) -> str:
        return expiry(self.expires_at)


def secret_list(request: PageRequest) -> HttpResponse:
    states = Filter("state", {str(each): Option(LOOKS["secret"][each].word, Q()) for each in WORST_FIRST})
    filters = [states, project_filter(request, ""), environment_filter(request, ""), cluster_filter(request)]
    chosen, search = {each.name: request.GET.get(each.name, "") for each in filters}, request.GET.get("q", "")
    page = page_of(request, cast(Sequence[Row], Grid(request.user, search=search, **chosen)))
    clusters = columns(page)
    marks = {standing: state("secret", standing) for standing in STANDINGS}
    held = reach(request.user, Right.OPERATE)
    context = {
        "title": "Secrets",
        "listing": Listing(page, search, [(each, chosen[each.name]) for each in filters]),
        "lines": [_line(row, clusters, marks) for row in page],
        "clusters": clusters,
        "dense": len(clusters) > MOST_COLUMNS_IN_WORDS,
        "legend": marks.values(),
        "may_refresh": held.everything or held.projects or held.environments,
    }
    return render(request, "secrets/grid.html", context)


def secret_detail(request: PageRequest, project: str, name: str) -> HttpResponse:
    owner = get_object_or_404(Project.objects.visible_to(request.user), name=project)
    uses = Use.objects.visible_to(request.user).filter(instance__cluster__project=owner, name=name)
    rows = uses.select_related("instance__cluster", "connector").defer("reference", "connector__config")
    worst_first = Case(*(When(state=each, then=rank) for rank, each in enumerate(WORST_FIRST)))
    page = page_of(request, rows.order_by(worst_first, "instance__cluster__name", "pk"))
    if not page:
        raise Http404
    managers = actions.managers_over(owner.clusters.all()).filter(secrets__name=name)
    context = {
        "title": name,
        "parent": SECRETS,
        "project": owner,
        "page": page,
        "uses": [(use, _standing(use), expiry(use.expires_at)) for use in page],
        "managers": managers,
    }
    return render(request, "secrets/detail.html", context)


@require_POST
def refresh(request: PageRequest) -> HttpResponse:
    given = {name: request.POST.get(name, "").replace("\0", "") for name in ("cluster", "connector", "next")}
    cluster = find_cluster(request, given["cluster"]) if given["cluster"] else None
    visible = Connector.objects.visible_to(request.user)
    connector = get_object_or_404(visible, name=given["connector"]) if given["connector"] else None
    count = actions.refresh_secrets(request.user, cluster, connector)
    messages.success(request, f"Reading {count} secret{pluralize(count)} again. This page shows how it goes.")
    is_ours = url_has_allowed_host_and_scheme(given["next"], None)
    return HttpResponseRedirect(given["next"] if is_ours else url_of(SECRETS))


def _standing(known: Cell | Use) -> str:
    return "rotated" if known.state == Use.State.FOUND and known.rotated else known.state


def _line(row: Row, clusters: list[str], marks: Mapping[str, str]) -> Line:
    cells = row.cells.values()
    having = {each: [name for name, cell in row.cells.items() if _standing(cell) == each] for each in STANDINGS}
    return Line(
        row=row,
        cells=[(name, marks[_standing(row.cells[name])] if name in row.cells else "") for name in clusters],
        counts=[(each, f"{len(on)} clusters" if on[1:] else on[0]) for each, on in having.items() if on],
        worst=min(cells, key=lambda cell: STANDINGS.index(_standing(cell))),
        workloads=sorted({workload for cell in cells for workload in cell.workloads}),
        changed_at=max((cell.changed_at for cell in cells if cell.changed_at), default=None),
        expires_at=min((cell.expires_at for cell in cells if cell.expires_at), default=None),
    )
