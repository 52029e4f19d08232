from django.http import HttpResponse

from apps.accounts.access import Right
from apps.base.views.requests import PageRequest, done, form_page, posted
from apps.projects import actions
from apps.projects.forms.charts import ChartForm
from apps.projects.views.lookups import find_project
from pilotage.project.editing import NewChart


def create(request: PageRequest, name: str) -> HttpResponse:
    project = find_project(request, name, Right.OPERATE)
    form = ChartForm(**posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            template = actions.add_chart(request.user, project, NewChart(**form.cleaned_data))
            return done(request, f"Added the template {template}. Add an instance of it to a cluster.", template)
    return form_page(request, form, project, title="Add a Helm chart", submit="Add chart")
