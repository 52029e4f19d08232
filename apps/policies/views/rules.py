"""Writing and trying a rule, and setting any policy's modes."""

from collections.abc import Callable

from django.http import Http404, HttpResponse
from django.shortcuts import render

from apps.accounts.access import Right, may
from apps.base.views.links import POLICIES, Linked
from apps.base.views.requests import PageRequest, confirmation_page, done, form_page, posted
from apps.clusters.models import Environment
from apps.policies import actions
from apps.policies.forms import ModesForm, RuleForm
from apps.policies.views.lookups import administered_policy, find_policy
from pilotage.policy.rules import PACK

TRIAL_MODE = "mode: audit  # See what would fail first. The others are warn, enforce and off.\n"
EXAMPLE_RULE = """\
description: No workload runs more than ten replicas.
mode: enforce  # Or warn, audit or off.
match:
  kinds: [Deployment, StatefulSet]
validations:
  - expression: object.spec.?replicas.orValue(1) <= 10
    message: Run at most ten replicas.
"""
EXAMPLE_OBJECT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
spec:
  replicas: 12
  template:
    spec:
      containers:
        - name: web
          image: nginx:latest
"""


def create(request: PageRequest) -> HttpResponse:
    """Anyone may try a rule here. Only an admin may save it."""
    chosen = request.GET.get("pack", "")
    initial = {"name": chosen, "text": TRIAL_MODE + PACK[chosen].example} if chosen in PACK else {"text": EXAMPLE_RULE}
    form = RuleForm(initial=initial | {"objects": EXAMPLE_OBJECT}, **posted(request))

    def save() -> HttpResponse:
        policy = actions.add_rule(request.user, form.cleaned_data["name"], form.cleaned_data["text"])
        return done(request, f"Added {policy}. It runs in every plan from now on.", policy)

    may_save = may(request.user, Right.ADMINISTER)
    return _editor(
        request, form, save, POLICIES, "New rule" if may_save else "Try a rule", may_save=may_save, pack=PACK
    )


def edit(request: PageRequest, pk: int) -> HttpResponse:
    policy = find_policy(request, pk)
    if policy.module_id:
        raise Http404
    form = RuleForm(initial={"text": policy.yaml, "objects": EXAMPLE_OBJECT}, **posted(request))
    del form.fields["name"]

    def save() -> HttpResponse:
        actions.edit_rule(request.user, policy, form.cleaned_data["text"])
        return done(request, f"Saved {policy}.", policy)

    may_save = policy.type == "rule" and may(request.user, Right.ADMINISTER)
    return _editor(request, form, save, policy, f"{'Edit' if may_save else 'Try'} {policy}", may_save=may_save)


def delete(request: PageRequest, pk: int) -> HttpResponse:
    policy = administered_policy(request, pk)

    def act() -> HttpResponse:
        actions.delete_rule(request.user, policy)
        return done(request, f"Deleted {policy}.", POLICIES)

    effect = "Plans stop running it, and its modes and exceptions go too. Where it is installed, a plan removes it."
    return confirmation_page(request, policy, act, title=f"Delete {policy}", effect=effect, submit="Delete rule")


def modes(request: PageRequest, pk: int) -> HttpResponse:
    policy = administered_policy(request, pk)
    form = ModesForm(policy, Environment.objects.visible_to(request.user), **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            actions.set_modes(request.user, policy, form.modes)
            return done(request, "Saved the modes. Where it is installed, a plan brings them to admission.", policy)
    intro = (
        "Enforce blocks a plan. Warn shows the finding and lets it pass. "
        "Audit only records it, and applies no mutation. Off runs nothing."
    )
    return form_page(request, form, policy, title=f"Modes of {policy}", submit="Save modes", intro=intro)


def _editor(
    request: PageRequest,
    form: RuleForm,
    save: Callable[[], HttpResponse],
    parent: Linked,
    title: str,
    **context: object,
) -> HttpResponse:
    if form.is_valid():
        with form.refusal_as_error():
            if "save" in request.POST:
                return save()
            context["verdicts"] = actions.try_rule(
                request.user, form.cleaned_data["text"], form.cleaned_data["objects"]
            )
    context |= {"form": form, "parent": parent, "title": title}
    return render(request, "policies/editor.html", context, status=form.status)
