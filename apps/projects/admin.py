"""A project changes through its files, so its rows are only shown."""

from django.contrib import admin

from apps.base.admin import ReadOnlyAdmin
from apps.projects.models import Project, Revision, Template, VersionEntry


@admin.register(Project)
class ProjectAdmin(ReadOnlyAdmin):
    fields = list_display = ("name", "description", "revision", "created_at")
    list_select_related = ["revision"]
    search_fields = ["name"]


@admin.register(Revision)
class RevisionAdmin(ReadOnlyAdmin):
    list_display = ("number", "project", "message", "author", "created_at")
    fields = (*list_display, "digest", "warnings")
    list_filter = ["project"]
    list_select_related = ["project", "author"]
    search_fields = ["message", "digest"]


@admin.register(Template)
class TemplateAdmin(ReadOnlyAdmin):
    fields = list_display = ("name", "project", "folder", "kustomizations")
    list_filter = ["project"]
    search_fields = ["name"]


@admin.register(VersionEntry)
class VersionEntryAdmin(ReadOnlyAdmin):
    list_display = ("name", "template", "kind", "follows", "default", "constraint")
    fields = (*list_display, "tag_pattern", "exclude_prerelease")
    list_filter = ["kind", "template__project"]
    search_fields = ["name", "follows"]
