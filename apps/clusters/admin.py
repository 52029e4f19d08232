"""Environments belong to Pilotage and can be edited. Credentials and the values of overrides are never shown."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from apps.accounts.models import User
from apps.base.admin import ActionAdmin, ReadOnlyAdmin
from apps.clusters import actions
from apps.clusters.models import Cluster, Connection, Environment, Instance, Node, Override, Snapshot


@admin.register(Environment)
class EnvironmentAdmin(ActionAdmin):
    allow = ("add", "change", "delete")
    fields = list_display = ("name", "description")
    search_fields = ["name"]

    def get_readonly_fields(self, request: HttpRequest, obj: Environment | None = None) -> list[str]:
        """Clusters' files refer to the name."""
        return ["name"] if obj else []

    def add(self, user: User, data: dict[str, Any]) -> Environment:
        return actions.create_environment(user, **data)

    def change(self, user: User, row: Environment, changed: dict[str, Any]) -> None:
        if changed:
            actions.edit_environment(user, row, **changed)

    def delete(self, user: User, row: Environment) -> None:
        actions.delete_environment(user, row)


@admin.register(Cluster)
class ClusterAdmin(ActionAdmin):
    allow = ("change",)
    readonly_fields = [
        "declared_environment",
        "name",
        "project",
        "declared_name",
        "orphaned",
        "description",
        "region",
        "labels",
        "health",
        "drift",
        "checked_at",
        "check_error",
    ]
    fields = ("environment", *readonly_fields)
    list_display = ("name", "project", "environment", "health", "drift", "orphaned")
    list_filter = ["project", "environment", "health", "drift", "orphaned"]
    list_select_related = ["project", "environment"]
    search_fields = ["name"]

    def change(self, user: User, row: Cluster, changed: dict[str, Any]) -> None:
        if changed:
            actions.set_environment(user, row, changed["environment"])


@admin.register(Connection)
class ConnectionAdmin(ReadOnlyAdmin):
    list_display = ("cluster", "server", "method", "version", "tested_at")
    fields = (*list_display, "context", "username", "missing_rights", "error")
    search_fields = ["cluster__name", "server"]


@admin.register(Instance)
class InstanceAdmin(ReadOnlyAdmin):
    list_display = ("name", "cluster", "template", "state", "health", "drift", "applied_at")
    fields = (*list_display, "health_message", "depends_on", "applied_snapshot")
    list_filter = ["state", "health", "drift"]
    list_select_related = ["cluster", "template"]
    search_fields = ["name", "cluster__name"]


@admin.register(Override)
class OverrideAdmin(ReadOnlyAdmin):
    fields = list_display = ("variable", "instance", "cluster", "set_by", "set_at")
    list_select_related = ["instance__cluster", "set_by"]
    search_fields = ["variable", "instance__name", "instance__cluster__name"]

    def cluster(self, override: Override) -> str:
        return override.instance.cluster.name


@admin.register(Node)
class NodeAdmin(ReadOnlyAdmin):
    list_display = ("name", "cluster", "role", "address", "profile")
    fields = (*list_display, "labels", "taints", "annotations")
    search_fields = ["name", "cluster__name"]


@admin.register(Snapshot)
class SnapshotAdmin(ReadOnlyAdmin):
    fields = list_display = ("instance_name", "cluster", "revision", "created_at")
    search_fields = ["instance_name", "cluster__name"]
