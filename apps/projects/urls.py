"""`-/` keeps a page apart from a project that has the same name."""

from django.urls import path

from apps.projects.views import charts, credentials, files, projects, sources, templates

app_name = "projects"

urlpatterns = [
    path("projects/", projects.project_list, name="list"),
    path("projects/-/new/", projects.create, name="create"),
    path("projects/-/credentials/", credentials.credential_list, name="credentials"),
    path("projects/-/credentials/-/new/", credentials.create, name="create_credential"),
    path("projects/-/credentials/<name>/", credentials.edit, name="credential"),
    path("projects/-/credentials/<name>/delete/", credentials.delete, name="delete_credential"),
    path("projects/<name>/", projects.detail, name="detail"),
    path("projects/<name>/settings/", projects.edit, name="edit"),
    path("projects/<name>/delete/", projects.delete, name="delete"),
    path("projects/<name>/upload/", projects.upload, name="upload"),
    path("projects/<name>/revisions/", projects.revisions, name="revisions"),
    path("projects/<name>/revisions/<int:number>/export/", projects.export, name="export"),
    path("projects/<name>/files/", files.file_list, name="files"),
    path("projects/<name>/files/<path:path>", files.edit_file, name="file"),
    path("projects/<name>/new-file/", files.add_file, name="add_file"),
    path("projects/<name>/remove-file/<path:path>", files.remove_file, name="remove_file"),
    path("projects/<name>/new-template/", templates.create, name="create_template"),
    path("projects/<name>/new-chart/", charts.create, name="create_chart"),
    path("projects/<name>/follow/", sources.follow, name="follow"),
    path("projects/<name>/sources/", sources.source_list, name="sources"),
    path("projects/<name>/sources/<int:pk>/", sources.detail, name="source"),
    path("projects/<name>/sources/<int:pk>/refresh/", sources.refresh, name="refresh_source"),
    path("projects/<name>/sources/<int:pk>/unfollow/", sources.unfollow, name="unfollow"),
    path("projects/<name>/sources/<int:pk>/webhook/", sources.renew_webhook, name="renew_webhook"),
    path("projects/<name>/sources/<int:pk>/webhook/remove/", sources.remove_webhook, name="remove_webhook"),
    path("templates/", templates.template_list, name="templates"),
    path("templates/<project>/<name>/", templates.detail, name="template"),
    path("templates/<project>/<name>/replace/", templates.replace, name="replace_template"),
    path("templates/<project>/<name>/remove/", templates.remove, name="remove_template"),
]
