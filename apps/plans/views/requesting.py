"""Asking for a plan or a check."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.base.views.links import Linked, url_of
from apps.base.views.requests import PageRequest, done, refusal_as_message
from apps.clusters.models import Cluster
from apps.clusters.views.lookups import find_cluster
from apps.plans import actions
from apps.plans.views.lookups import find_plan


@require_POST
def plan_cluster(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    with refusal_as_message(request):
        return redirect(url_of(actions.request_plan(request.user, cluster)))
    return redirect(url_of(cluster))


@require_POST
def plan_again(request: PageRequest, pk: int) -> HttpResponse:
    plan = find_plan(request, pk)
    with refusal_as_message(request):
        plan = actions.request_plan(request.user, plan.cluster, plan.instances, full=plan.full)
    return redirect(url_of(plan))


@require_POST
def check_cluster(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    with refusal_as_message(request):
        actions.request_check(request.user, cluster)
        messages.info(request, "Asked for a check of drift and health. This page shows the result as it comes.")
    return redirect(url_of(cluster))


def to_its_plan(request: PageRequest, cluster: Cluster, message: str, *, otherwise: Linked) -> HttpResponse:
    """After an edit, go to a plan of it, if the cluster can be planned."""
    if not cluster.connected:
        return done(request, f"{message} Connect the cluster to plan it.", otherwise)
    with refusal_as_message(request):
        return redirect(url_of(actions.request_plan(request.user, cluster)))
    return done(request, message, otherwise)
