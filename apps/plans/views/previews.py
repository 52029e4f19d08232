"""What a branch, a commit or an uploaded tree would do to each cluster."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import Right, require
from apps.base.views.links import url_of
from apps.base.views.listing import page_of
from apps.base.views.requests import PageRequest, form_page, posted
from apps.plans import actions
from apps.plans.forms import PreviewForm
from apps.plans.previewing import outcomes
from apps.projects.fetching import git_origin
from apps.projects.views.lookups import find_project
from apps.projects.views.projects import project_context
from pilotage.sources.archive import read_archive


def preview_list(request: PageRequest, name: str) -> HttpResponse:
    project = find_project(request, name)
    require(request.user, Right.VIEW, project)
    page = page_of(request, project.previews.select_related("created_by"))
    context = {"page": page, "outcomes": outcomes(page)}
    return render(request, "plans/previews.html", project_context(request, project) | context)


def create(request: PageRequest, name: str) -> HttpResponse:
    project = find_project(request, name, Right.OPERATE)
    form = PreviewForm(has_git=git_origin(project) is not None, **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            given = form.cleaned_data
            if given["archive"]:
                preview = actions.preview_files(request.user, project, read_archive(given["archive"]))
            else:
                preview = actions.preview_ref(request.user, project, given["kind"], given["ref"])
            return redirect(url_of(preview))
    intro = "Each cluster is compared with these files. A preview cannot be applied, and changes nothing."
    return form_page(request, form, project, title="New preview", submit="Preview", intro=intro)


def detail(request: PageRequest, name: str, pk: int) -> HttpResponse:
    project = find_project(request, name)
    preview = get_object_or_404(project.previews.visible_to(request.user).select_related("created_by"), pk=pk)
    (outcome,) = outcomes([preview])
    plans = sorted(outcome.plans, key=lambda plan: (not (plan.error or plan.skipped), not plan.change_count))
    context = {
        "title": f"Preview of {preview.subject}",
        "parent": project,
        "preview": preview,
        "status": outcome.status,
        "page": page_of(request, plans),
        "changing": sum(bool(plan.change_count) for plan in plans),
    }
    return render(request, "plans/preview.html", context)
