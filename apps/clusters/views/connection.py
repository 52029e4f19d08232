"""Connecting a cluster. A kubeconfig never goes back to the browser, not even while its context is being chosen."""

import base64
import time

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, require
from apps.base.forms import PageForm
from apps.base.installation import decrypt, keyring
from apps.base.views.requests import PageRequest, confirmation_page, form_page, posted, refusal_as_message
from apps.clusters import actions
from apps.clusters.forms.clusters import AutomationForm
from apps.clusters.forms.connection import ContextForm, KubeconfigForm, ServiceAccountForm
from apps.clusters.models import Cluster, Connection
from apps.clusters.views.clusters import cluster_context
from apps.clusters.views.lookups import find_cluster
from apps.projects.contents import project_of
from pilotage.kube.connection import Identity
from pilotage.kube.credentials import list_contexts
from pilotage.kube.kubeconfig import parse, servers_of

HELD = "held_kubeconfig"
SECONDS_HELD = 15 * 60


def connection(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name, Right.ADMINISTER if request.method == "POST" else Right.VIEW)
    request.session.pop(HELD, None)
    form = KubeconfigForm(**posted(request))
    if form.is_valid():
        kubeconfig, rebuilt = form.cleaned_data["kubeconfig"], form.cleaned_data["rebuilt"]
        with form.refusal_as_error():
            if len(list_contexts(kubeconfig).names) > 1:
                _hold(request, cluster, kubeconfig, rebuilt)
                return redirect("clusters:context", name)
            return _report(
                request, actions.set_credentials(request.user, cluster, kubeconfig, accept_new_identity=rebuilt)
            )
    context = cluster_context(request, cluster) | {
        "form": _fitted(form, cluster),
        "automation": AutomationForm.of(cluster),
    }
    return render(request, "clusters/connection.html", context, status=form.status)


def choose_context(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name, Right.ADMINISTER)
    held = request.session.get(HELD)
    if not held or held["cluster"] != cluster.pk or held["until"] < time.time():
        messages.warning(request, "The kubeconfig is no longer held. Paste or upload it again.")
        return redirect("clusters:connection", name)
    kubeconfig = decrypt(base64.b64decode(held["kubeconfig"])).decode()
    names, current = list_contexts(kubeconfig)
    likeliest = next((each for each in _names_for(cluster) if each in names), current)
    initial = {"context": likeliest, "rebuilt": held["rebuilt"]}
    form = ContextForm(names, servers_of(parse(kubeconfig)), **posted(request), initial=initial)
    if form.is_valid():
        context, rebuilt = form.cleaned_data["context"], form.cleaned_data["rebuilt"]
        with form.refusal_as_error():
            tested = actions.set_credentials(request.user, cluster, kubeconfig, context, accept_new_identity=rebuilt)
            del request.session[HELD]
            return _report(request, tested)
    return form_page(request, _fitted(form, cluster), cluster, title="Choose a context", submit="Connect")


def use_service_account(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    require(request.user, Right.ADMINISTER)
    form = ServiceAccountForm(**posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            rebuilt = form.cleaned_data["rebuilt"]
            return _report(request, actions.use_service_account(request.user, cluster, accept_new_identity=rebuilt))
    intro = f"Pilotage will reach {cluster} as the pod that it runs in. Choose this only if it runs in that cluster."
    title = "Use the pod's service account"
    return form_page(request, _fitted(form, cluster), cluster, title=title, intro=intro, submit="Connect")


@require_POST
def test(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    with refusal_as_message(request):
        _report(request, actions.check_connection(request.user, cluster))
    return redirect("clusters:connection", name)


def disconnect(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name, Right.ADMINISTER)

    def act() -> HttpResponse:
        actions.remove_credentials(request.user, cluster)
        messages.success(request, "Removed the credentials.")
        return redirect("clusters:connection", name)

    effect = "Pilotage can no longer plan, apply or check this cluster. Nothing that runs in it is touched."
    title = f"Remove the credentials of {cluster}?"
    return confirmation_page(request, cluster, act, title=title, effect=effect, submit="Remove credentials")


def _hold(request: PageRequest, cluster: Cluster, kubeconfig: str, rebuilt: bool) -> None:
    request.session[HELD] = {
        "cluster": cluster.pk,
        "kubeconfig": base64.b64encode(keyring().encrypt(kubeconfig.encode())).decode(),
        "rebuilt": rebuilt,
        "until": time.time() + SECONDS_HELD,
    }


def _names_for(cluster: Cluster) -> list[str | None]:
    """Return what its context may be called, the likeliest first."""
    revision = cluster.project.revision
    declared = project_of(revision).clusters.get(cluster.declared_name) if revision else None
    return [declared.document.metadata.context if declared else None, cluster.name, cluster.declared_name]


def _fitted(form: PageForm, cluster: Cluster) -> PageForm:
    """A cluster that has never been reached cannot have been rebuilt."""
    if cluster.identity is None:
        del form.fields["rebuilt"]
    return form


def _report(request: PageRequest, tested: Connection) -> HttpResponse:
    """A failure needs no message: the page shows it for as long as it lasts."""
    if not tested.error:
        messages.success(request, f"Connected to Kubernetes {tested.version}.")
        if twins := _same_server(request, tested.cluster):
            messages.warning(
                request,
                f"This is the same Kubernetes cluster as {', '.join(twins)}. If that is not meant, "
                "check the context of each before you apply a plan.",
            )
    return redirect("clusters:connection", tested.cluster.name)


def _same_server(request: PageRequest, cluster: Cluster) -> list[str]:
    identities = dict(Cluster.objects.visible_to(request.user).exclude(identity=None).values_list("name", "identity"))
    own = identities.pop(cluster.name, None)
    return [name for name, other in identities.items() if own and other and Identity(**own).matches(Identity(**other))]
