"""Credentials for git servers, web servers and registries, which only an admin of everything manages."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.accounts.access import Right, require
from apps.base.views.links import CREDENTIALS, PROJECTS
from apps.base.views.listing import listing
from apps.base.views.requests import PageRequest, confirmation_page, done, form_page, posted
from apps.projects import actions
from apps.projects.forms.credentials import CredentialForm
from apps.projects.models import Credential


def credential_list(request: PageRequest) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    rows = listing(request, Credential.objects.prefetch_related("projects"), search=["name", "address"])
    return render(request, "projects/credentials.html", {"title": "Credentials", "parent": PROJECTS, "listing": rows})


def create(request: PageRequest) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    form = CredentialForm(None, **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            row = actions.create_credential(request.user, form.cleaned_data["name"], **form.changes)
            return done(request, f"Added the credential {row}.", CREDENTIALS)
    intro = "Fill in what the server needs. It is stored encrypted, sent only to this address, and never shown again."
    return form_page(request, form, CREDENTIALS, title="New credential", submit="Add credential", intro=intro)


def edit(request: PageRequest, name: str) -> HttpResponse:
    row = _find(request, name)
    form = CredentialForm(row, **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            actions.edit_credential(request.user, row, **form.changes)
            return done(request, f"Saved the credential {row}.", CREDENTIALS)
    return form_page(request, form, CREDENTIALS, title=name, submit="Save credential")


def delete(request: PageRequest, name: str) -> HttpResponse:
    row = _find(request, name)

    def act() -> HttpResponse:
        actions.delete_credential(request.user, row)
        return done(request, f"Deleted the credential {row}.", CREDENTIALS)

    effect = "Sources and lookups that need it will fail, and keep what they last fetched."
    return confirmation_page(
        request, CREDENTIALS, act, title=f"Delete {row}?", effect=effect, submit="Delete credential"
    )


def _find(request: PageRequest, name: str) -> Credential:
    require(request.user, Right.ADMINISTER)
    return get_object_or_404(Credential, name=name)
