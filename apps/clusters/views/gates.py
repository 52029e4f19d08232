"""Environments, and what a plan must pass in each."""

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, may, require
from apps.base.views.links import CLUSTERS, GATES, url_of
from apps.base.views.listing import page_of
from apps.base.views.requests import PageRequest, done, posted, refusal_as_message
from apps.clusters import actions
from apps.clusters.forms.gates import GatesForm
from apps.clusters.models import Cluster, Environment
from apps.clusters.views.lookups import find_cluster


def gate_list(request: PageRequest) -> HttpResponse:
    seen = Count("clusters", filter=Q(clusters__in=Cluster.objects.visible_to(request.user)))
    page = page_of(request, Environment.objects.visible_to(request.user).annotate(count=seen).order_by("name"))
    rows = [(each, may(request.user, Right.ADMINISTER, each)) for each in page]
    return render(request, "clusters/gates.html", {"title": "Gates", "parent": CLUSTERS, "page": page, "rows": rows})


def edit(request: PageRequest, pk: int) -> HttpResponse:
    environment = get_object_or_404(Environment.objects.visible_to(request.user), pk=pk)
    require(request.user, Right.ADMINISTER, environment)
    form = GatesForm(environment, **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            actions.set_gates(request.user, environment, **form.gates)
            return done(request, f"Saved the gates of {environment}.", GATES)
    context = {"form": form, "parent": GATES, "title": f"Gates of {environment}", "submit": "Save gates"}
    return render(request, "clusters/gates_form.html", context, status=form.status)


@require_POST
def accept_timezone(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    with refusal_as_message(request):
        actions.accept_timezone(request.user, cluster)
    return redirect(url_of(cluster))
