"""Which revision a cluster is on: pinning it, and fixing it where it is."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import Right, may, require
from apps.base.errors import ConflictError
from apps.base.views.requests import PageRequest, confirmation_page, form_page, posted
from apps.clusters import actions
from apps.clusters.actions.pinning import hotfixed_files_lost
from apps.clusters.forms.clusters import PinForm
from apps.clusters.models import Cluster
from apps.clusters.running import running_on
from apps.clusters.views.clusters import cluster_context
from apps.clusters.views.lookups import find_cluster
from apps.plans.actions import hotfix_from
from apps.plans.views.requesting import to_its_plan
from apps.projects.actions import read_files
from apps.projects.forms.files import FileForm
from apps.projects.views.files import file_listing, file_page
from pilotage.sources.tree import Tree
from pilotage.wording import listed

PREVIEWS_OFFERED = 5


def revision(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    context: dict[str, object] = {"running": running_on(cluster)}
    if cluster.pinned_revision and may(request.user, Right.OPERATE, cluster.project):
        context["listing"] = file_listing(request, _files(request, cluster))
        base = cluster.pinned_revision.hotfix_of
        context["fixed"] = hotfixed_files_lost(cluster, base) if base else []
        context["previews"] = cluster.project.previews.filter(due_at=None, error="")[:PREVIEWS_OFFERED]
    return render(request, "clusters/revision.html", cluster_context(request, cluster) | context)


def pin(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name, Right.OPERATE)
    form = PinForm(cluster, may_choose=may(request.user, Right.OPERATE, cluster.project), **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            actions.pin(request.user, cluster, **form.cleaned_data)
            return _after(request, cluster, f"{cluster} is pinned.")
    intro = "Commits to the project then leave this cluster as it is, until a revision is promoted to it."
    return form_page(request, form, cluster, title=f"Pin {cluster}", submit="Pin cluster", intro=intro)


def unpin(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name, Right.OPERATE)
    head = cluster.project.revision

    def act() -> HttpResponse:
        actions.unpin(request.user, cluster, drop_hotfix=True)
        return _after(request, cluster, f"{cluster} follows its project.")

    effect = "The cluster gets the project as it is now, through a plan, and each later commit."
    if head and (lost := hotfixed_files_lost(cluster, head)):
        effect += f" Its hotfix of {listed(lost)} is not in the project, and will be lost."
    return confirmation_page(
        request, cluster, act, title=f"Unpin {cluster}?", effect=effect, submit="Follow the project"
    )


def edit_file(request: PageRequest, name: str, path: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    if (content := _files(request, cluster).get(path)) is None:
        raise Http404

    def save(edited: bytes) -> HttpResponse:
        actions.hotfix_file(request.user, cluster, path, edited)
        return _after(request, cluster, f"Saved {path} for {cluster}.")

    context = {"parent": cluster, "title": f"Hotfix: {path}", "path": path, "submit": "Save and plan"}
    return file_page(request, content, "clusters/hotfix.html", context, save)


def add_file(request: PageRequest, name: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    files, form = _files(request, cluster), FileForm(**posted(request))
    if form.is_valid():
        path = form.cleaned_data["path"]
        with form.refusal_as_error():
            if path in files:
                raise ConflictError(f"There is already a file {path}. Open it to edit it, or choose another path.")
            actions.hotfix_file(request.user, cluster, path, form.cleaned_data["content"].encode())
            return _after(request, cluster, f"Added {path} for {cluster}.")
    context = {"form": form, "parent": cluster, "title": "Hotfix: new file", "submit": "Add and plan"}
    return render(request, "clusters/hotfix.html", context, status=form.status)


def remove_file(request: PageRequest, name: str, path: str) -> HttpResponse:
    cluster = find_cluster(request, name)
    require(request.user, Right.OPERATE, cluster.project)

    def act() -> HttpResponse:
        actions.hotfix_file(request.user, cluster, path, None)
        return _after(request, cluster, f"Removed {path} for {cluster}.")

    effect = f"This makes a hotfix for {cluster} without the file. The project keeps it."
    return confirmation_page(request, cluster, act, title=f"Remove {path}?", effect=effect, submit="Remove file")


def take_preview(request: PageRequest, name: str, pk: int) -> HttpResponse:
    cluster = find_cluster(request, name)
    require(request.user, Right.OPERATE, cluster.project)
    preview = get_object_or_404(cluster.project.previews, pk=pk)
    lost = hotfixed_files_lost(cluster, preview.revision) if preview.digest else []

    def act() -> HttpResponse:
        hotfix_from(request.user, cluster, preview, drop_hotfix=bool(lost))
        return _after(request, cluster, f"{cluster} has the files of {preview}.")

    effect = f"{cluster} is pinned to the files of {preview.subject}, and planned."
    effect += f" They replace its earlier hotfix of {listed(lost)}." if lost else ""
    return confirmation_page(
        request, cluster, act, title=f"Use {preview} as a hotfix?", effect=effect, submit="Use as hotfix"
    )


def _files(request: PageRequest, cluster: Cluster) -> Tree:
    require(request.user, Right.OPERATE, cluster.project)
    return read_files(request.user, cluster.revision) if cluster.revision else Tree({})


def _after(request: PageRequest, cluster: Cluster, message: str) -> HttpResponse:
    if cluster.instances.all().pending().exists():
        return to_its_plan(request, cluster, message, otherwise=cluster)
    messages.success(request, message)
    return redirect("clusters:revision", cluster.name)
