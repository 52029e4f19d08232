"""What has been changed in a cluster behind Pilotage's back, and the rules for what does not count."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right
from apps.base.views.listing import page_of
from apps.base.views.requests import PageRequest, form_page, posted, refusal_as_message
from apps.clusters.views.clusters import cluster_context
from apps.clusters.views.lookups import find_cluster
from apps.plans import actions
from apps.plans.forms import IgnoreRuleForm


def drift(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    context = {
        "objects": page_of(request, cluster.inventory.filter(drift__isnull=False)),
        "rules": cluster.ignore_rules.select_related("created_by"),
    }
    return render(request, "plans/drift.html", cluster_context(request, cluster) | context)


def add_rule(request: PageRequest, name: str) -> HttpResponse:
    """A link beside a drifted field fills the form in, through the URL."""
    cluster = find_cluster(request, name, Right.OPERATE)
    form = IgnoreRuleForm(**posted(request), initial=request.GET.dict())
    if form.is_valid():
        with form.refusal_as_error():
            rule = actions.add_ignore_rule(request.user, cluster, **form.cleaned_data)
            messages.success(request, f"Changes to {rule} are no longer drift.")
            return redirect("plans:drift", name)
    intro = "Others may then change this field, and all below it: that is not drift, and plans leave it as it is."
    return form_page(request, form, cluster, title="Ignore a field", intro=intro, submit="Ignore field")


@require_POST
def remove_rule(request: PageRequest, name: str, pk: int) -> HttpResponse:
    rule = get_object_or_404(find_cluster(request, name).ignore_rules, pk=pk)
    with refusal_as_message(request):
        actions.remove_ignore_rule(request.user, rule)
    return redirect("plans:drift", name)
