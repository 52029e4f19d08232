"""Having a policy installed on clusters, or taken off one. Either leads to a plan."""

from collections.abc import Sequence

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from apps.base.views.links import PLANS
from apps.base.views.requests import PageRequest, done, form_page, posted
from apps.clusters.models import Cluster
from apps.plans.views.requesting import to_its_plan
from apps.policies import actions
from apps.policies.forms import ClustersForm, ModuleInstallationForm
from apps.policies.models import Module, Policy
from apps.policies.overview import installations_of
from apps.policies.views.lookups import administered_policy, clusters_of
from pilotage.policy.assets import Options


def install(request: PageRequest, pk: int) -> HttpResponse:
    policy = administered_policy(request, pk)
    return _install_module(request, policy, policy.module) if policy.module else _install_rule(request, policy)


@require_POST
def uninstall(request: PageRequest, pk: int, installation: int) -> HttpResponse:
    policy = administered_policy(request, pk)
    row = get_object_or_404(installations_of(request.user, policy), pk=installation)
    (actions.uninstall_module if policy.module else actions.uninstall_rule)(request.user, row)
    return to_its_plan(request, row.cluster, f"{policy} is to be taken off {row.cluster}.", otherwise=policy)


def _install_rule(request: PageRequest, policy: Policy) -> HttpResponse:
    form = ClustersForm(clusters_of(policy).exclude(rule_installations__policy=policy), **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            with transaction.atomic():
                clusters = [actions.install_rule(request.user, policy, each).cluster for each in _chosen(form)]
            return _to_plans(request, policy, clusters)
    intro = (
        "A plan installs it as a ValidatingAdmissionPolicy, which needs no webhook. "
        "The API server then holds every client to it, in the mode of the cluster's environment."
    )
    return form_page(request, form, policy, title=f"Install {policy}", submit="Plan it", intro=intro)


def _install_module(request: PageRequest, policy: Policy, module: Module) -> HttpResponse:
    """Options that only the API sets are kept."""
    earlier = {each.cluster_id: each.stored_options for each in module.installations.defer("stored_credentials")}
    form = ModuleInstallationForm(clusters_of(policy), initial=next(reversed(earlier.values()), {}), **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            with transaction.atomic():
                for cluster in (clusters := _chosen(form)):
                    options = Options(**earlier.get(cluster.pk, {}) | form.options)
                    actions.install_module(request.user, module, cluster, options, rotate=form.cleaned_data["rotate"])
            return _to_plans(request, policy, clusters)
    intro = "A plan installs the whole module, with its webhooks and scoped rights. It runs on while Pilotage is down."
    return form_page(request, form, policy, title=f"Install {module}", submit="Plan it", intro=intro)


def _chosen(form: ClustersForm) -> list[Cluster]:
    """In the order in which locks are taken."""
    return list(form.cleaned_data["clusters"].order_by("project_id", "pk"))


def _to_plans(request: PageRequest, policy: Policy, clusters: Sequence[Cluster]) -> HttpResponse:
    if len(clusters) == 1:
        return to_its_plan(request, clusters[0], f"{policy} is to be installed on {clusters[0]}.", otherwise=policy)
    return done(request, f"Each of the {len(clusters)} clusters gets a plan, once it is connected.", PLANS)
