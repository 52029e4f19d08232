"""Adding, upgrading and deleting a Python module."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from apps.accounts.access import Right, require
from apps.base.views.links import POLICIES, Linked
from apps.base.views.requests import PageRequest, confirmation_page, done, form_page, posted
from apps.policies import actions
from apps.policies.forms import ModuleForm
from apps.policies.models import Module

_TRUST = "Its code runs on Pilotage's workers, in a child process that is no sandbox. Add only code that you trust."


def create(request: PageRequest) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    form = ModuleForm(**posted(request))
    del form.fields["discard"]
    if form.is_valid():
        with form.refusal_as_error():
            name, mode = form.cleaned_data["name"], form.cleaned_data["mode"]
            module = actions.add_module(request.user, name, form.chosen_code, mode)
            return done(request, f"Added {module}. It runs in every plan from now on.", _page_of(module))
    return form_page(request, form, POLICIES, title="Add a Python module", submit="Add module", intro=_TRUST)


def upgrade(request: PageRequest, pk: int) -> HttpResponse:
    module = _administered(request, pk)
    form = ModuleForm(initial={"code": module.code}, **posted(request))
    del form.fields["name"]
    if form.is_valid():
        with form.refusal_as_error():
            mode, discard = form.cleaned_data["mode"], form.cleaned_data["discard"]
            actions.upgrade_module(request.user, module, form.chosen_code, mode, discard=discard)
            message = f"Plans now run the new {module}. Where it is installed, a plan upgrades it."
            return done(request, message, _page_of(module))
    return form_page(request, form, _page_of(module), title=f"Upgrade {module}", submit="Upgrade", intro=_TRUST)


def delete(request: PageRequest, pk: int) -> HttpResponse:
    module = _administered(request, pk)

    def act() -> HttpResponse:
        actions.delete_module(request.user, module)
        return done(request, f"Deleted {module}.", POLICIES)

    effect = (
        f"Its policies go with it: {', '.join(map(str, module.policies.all()))}. "
        "A plan takes back what its mutations set, and removes it where it is installed. "
        "Its stores and its finalizers stay in the cluster, where a finalizer keeps its object from being deleted."
    )
    return confirmation_page(request, _page_of(module), act, title=f"Delete {module}", effect=effect, submit="Delete")


def _administered(request: PageRequest, pk: int) -> Module:
    require(request.user, Right.ADMINISTER)
    return get_object_or_404(Module, pk=pk)


def _page_of(module: Module) -> Linked:
    return module.policies.first() or POLICIES
