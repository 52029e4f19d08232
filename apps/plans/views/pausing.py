"""Pausing automation for an instance, a cluster or the fleet, and resuming it."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, require
from apps.base.views.links import HOME, url_of
from apps.base.views.requests import PageRequest, done, form_page, posted, refusal_as_message
from apps.clusters.models import Cluster, Instance
from apps.clusters.views.lookups import find_cluster, find_instance
from apps.plans import actions
from apps.plans.forms import PauseForm
from apps.plans.views.lookups import visible_pauses


def pause_fleet(request: PageRequest) -> HttpResponse:
    require(request.user, Right.OPERATE)
    return _pause(request, None)


def pause_cluster(request: PageRequest, name: str) -> HttpResponse:
    return _pause(request, find_cluster(request, name, Right.OPERATE))


def pause_instance(request: PageRequest, cluster: str, name: str) -> HttpResponse:
    return _pause(request, find_instance(request, cluster, name, Right.OPERATE))


def _pause(request: PageRequest, target: Instance | Cluster | None) -> HttpResponse:
    form = PauseForm(**posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            actions.pause(request.user, target, form.cleaned_data["reason"], form.expires_at)
            return redirect(url_of(target or HOME))
    intro = "Pilotage stops planning, applying and repairing by itself. Checks go on, and people can still make plans."
    return form_page(request, form, target or HOME, title=f"Pause {target or 'the fleet'}", intro=intro, submit="Pause")


@require_POST
def resume(request: PageRequest, pk: int) -> HttpResponse:
    paused = get_object_or_404(visible_pauses(request), pk=pk)
    page = paused.instance or paused.cluster or HOME
    with refusal_as_message(request):
        actions.resume(request.user, paused)
        return done(request, f"Resumed automation for {paused}.", page)
    return redirect(url_of(page))
