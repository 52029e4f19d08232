"""Approving, applying and cancelling a plan."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, require
from apps.base.views.links import url_of
from apps.base.views.requests import PageRequest, refusal_as_message
from apps.plans import actions
from apps.plans.models import Plan
from apps.plans.views.lookups import find_plan


@require_POST
def approve(request: PageRequest, pk: int) -> HttpResponse:
    plan = find_plan(request, pk)
    and_apply = "apply" in request.POST
    if and_apply:
        require(request.user, Right.OPERATE, plan)
    with refusal_as_message(request):
        actions.approve_plan(request.user, plan, _confirmed(plan, set(request.POST.getlist("confirm"))))
        if and_apply:
            actions.apply_plan(request.user, plan)
    return redirect(url_of(plan))


def _confirmed(plan: Plan, ticked: set[str]) -> list[int]:
    """A checkbox carries the id of one change, and stands for all that ask for the same confirmation."""
    asking = list(plan.changes.exclude(confirmation="").values_list("pk", "confirmation"))
    texts = {text for pk, text in asking if str(pk) in ticked}
    return [pk for pk, text in asking if text in texts]


@require_POST
def apply(request: PageRequest, pk: int) -> HttpResponse:
    plan = find_plan(request, pk)
    with refusal_as_message(request):
        actions.apply_plan(request.user, plan)
    return redirect(url_of(plan))


@require_POST
def cancel(request: PageRequest, pk: int) -> HttpResponse:
    plan = find_plan(request, pk)
    with refusal_as_message(request):
        actions.cancel_plan(request.user, plan)
    return redirect(url_of(plan))
