"""The rules that bump by themselves."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, may, reach, require
from apps.base.views.links import RULES, VERSIONS
from apps.base.views.listing import page_of
from apps.base.views.requests import PageRequest, done, form_page, posted
from apps.versions import actions
from apps.versions.api import rules
from apps.versions.forms import RuleForm


def rule_list(request: PageRequest) -> HttpResponse:
    page = page_of(request, rules.RULES.visible_to(request.user))
    context = {
        "title": "Rules",
        "parent": VERSIONS,
        "page": page,
        "rules": [(rule, may(request.user, Right.ADMINISTER, rule)) for rule in page],
        "may_add": reach(request.user, Right.ADMINISTER).anywhere,
    }
    return render(request, "versions/rules.html", context)


def create(request: PageRequest) -> HttpResponse:
    if not reach(request.user, Right.ADMINISTER).anywhere:
        require(request.user, Right.ADMINISTER)
    form = RuleForm(request.user, **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            return done(request, f"Pilotage now bumps {actions.add_rule(request.user, **form.cleaned_data)}.", RULES)
    intro = "Each bump becomes a plan, which waits for review unless its cluster is set to apply by itself."
    return form_page(request, form, RULES, title="New rule", submit="Add rule", intro=intro)


@require_POST
def remove(request: PageRequest, pk: int) -> HttpResponse:
    actions.remove_rule(request.user, get_object_or_404(rules.RULES.visible_to(request.user), pk=pk))
    return done(request, "Removed the rule. What it has bumped stays.", RULES)
