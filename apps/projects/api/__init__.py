"""Routes for projects, their revisions and files, and their templates."""

from django.urls import path

from apps.projects.api import projects, revisions, templates

urlpatterns = [
    path("projects/", projects.Projects.as_view()),
    path("projects/<str:name>/", projects.OneProject.as_view()),
    path("projects/<str:name>/revisions/", revisions.Revisions.as_view()),
    path("projects/<str:name>/revisions/<int:number>/", revisions.OneRevision.as_view()),
    path("projects/<str:name>/export/", revisions.Export.as_view()),
    path("projects/<str:name>/files/", revisions.Files.as_view()),
    path("projects/<str:name>/files/<path:path>", revisions.OneFile.as_view()),
    path("projects/<str:name>/templates/", templates.ProjectTemplates.as_view()),
    path("projects/<str:name>/templates/<str:template>/", templates.OneTemplate.as_view()),
    path("templates/", templates.Templates.as_view()),
]
