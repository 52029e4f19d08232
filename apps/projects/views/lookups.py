"""Finding what a URL names. What a person may not see is not found; what they may only see is refused."""

from django.shortcuts import get_object_or_404

from apps.accounts.access import Right, require
from apps.base.views.listing import Filter
from apps.base.views.requests import PageRequest
from apps.projects.models import Project, Template


def find_project(request: PageRequest, name: str, right: Right = Right.VIEW) -> Project:
    project = get_object_or_404(Project.objects.visible_to(request.user).select_related("revision"), name=name)
    if right != Right.VIEW:  # A grant for an environment shows the project without lying in it.
        require(request.user, right, project)
    return project


def find_template(request: PageRequest, project: str, name: str, right: Right = Right.VIEW) -> Template:
    return get_object_or_404(find_project(request, project, right).templates, name=name)


def project_filter(request: PageRequest, path: str) -> Filter:
    names = Project.objects.visible_to(request.user).values_list("name", flat=True)
    return Filter.on("project", f"{path}__name", names)
