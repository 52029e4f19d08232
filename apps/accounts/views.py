"""A person's own account: roles, API tokens and password."""

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from apps.accounts import actions
from apps.accounts.forms import TokenForm
from apps.base.views.links import ACCOUNT
from apps.base.views.requests import PageRequest, confirmation_page, done, form_page, posted


def account(request: PageRequest) -> HttpResponse:
    context = {
        "title": request.user.username,
        "grants": request.user.grants.select_related("project", "environment"),
        "tokens": request.user.tokens.all(),
        "now": timezone.now(),
    }
    return render(request, "accounts/account.html", context)


def create_token(request: PageRequest) -> HttpResponse:
    form = TokenForm(**posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            token, plain = actions.create_token(request.user, form.cleaned_data["name"], form.expires_at)
            # Answered directly: a redirect would have to keep the token somewhere until the next request.
            return render(request, "accounts/token.html", {"title": token.name, "parent": ACCOUNT, "plain": plain})
    return form_page(request, form, ACCOUNT, title="New API token", submit="Create token")


def revoke_token(request: PageRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=pk)

    def revoke() -> HttpResponse:
        actions.revoke_token(request.user, token)
        return done(request, f"Revoked the token {token}.", ACCOUNT)

    effect = "Whatever uses this token loses its access at once."
    return confirmation_page(request, ACCOUNT, revoke, title=f"Revoke {token}?", effect=effect, submit="Revoke token")


def change_password(request: PageRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, **posted(request))
    form.fields["new_password1"].help_text = "At least 10 characters, and not a common password."
    if form.is_valid():
        actions.change_password(request.user, form.cleaned_data["new_password1"])
        update_session_auth_hash(request, request.user)
        return done(request, "Changed your password. Your other sessions have ended.", ACCOUNT)
    context = {"form": form, "parent": ACCOUNT, "title": "Change password", "submit": "Change password"}
    return render(request, "form.html", context)
