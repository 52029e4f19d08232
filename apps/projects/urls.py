"""`-/` keeps a page apart from a project that has the same name."""

from django.urls import path

from apps.projects.views import files, projects, templates

app_name = "projects"

urlpatterns = [
    path("projects/", projects.project_list, name="list"),
    path("projects/-/new/", projects.create, name="create"),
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
    path("templates/", templates.template_list, name="templates"),
    path("templates/<project>/<name>/", templates.detail, name="template"),
    path("templates/<project>/<name>/replace/", templates.replace, name="replace_template"),
    path("templates/<project>/<name>/remove/", templates.remove, name="remove_template"),
]
