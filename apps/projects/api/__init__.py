"""Routes for projects, their revisions and files, their templates, their sources and credentials."""

from django.urls import path

from apps.projects.api import charts, credentials, projects, revisions, sources, templates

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
    path("projects/<str:name>/charts/", charts.ProjectCharts.as_view()),
    path("templates/", templates.Templates.as_view()),
    path("projects/<str:name>/source/", sources.OwnSource.as_view()),
    path("projects/<str:name>/refresh/", sources.RefreshProject.as_view()),
    path("sources/", sources.Sources.as_view()),
    path("sources/<int:id>/", sources.OneSource.as_view()),
    path("sources/<int:id>/revisions/", sources.SourceRevisions.as_view()),
    path("sources/<int:id>/refresh/", sources.Refresh.as_view()),
    path("sources/<int:id>/webhook/", sources.Webhook.as_view()),
    path("webhooks/<uuid:id>/", sources.WebhookCall.as_view()),
    path("credentials/", credentials.Credentials.as_view()),
    path("credentials/<str:name>/", credentials.OneCredential.as_view()),
]
