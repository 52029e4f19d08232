from typing import Any

import django_filters as filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import Right, may, require
from apps.activity.api import EventSerializer
from apps.activity.models import Event
from apps.base.api.endpoints import Endpoint, ListEndpoint
from apps.base.api.serializers import Body
from apps.clusters.models import Environment
from apps.projects.models import Project
from apps.secrets import actions
from apps.secrets.models import Connector

CONNECTORS = Connector.objects.prefetch_related("grants__project", "grants__environment")


class ConnectorGrantSerializer(Body):
    project = serializers.CharField()
    environment = serializers.CharField(
        default=None, allow_null=True, help_text="If given, only the project's clusters in it."
    )
    paths = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        default=list,
        help_text="Each covers what lies below it; `*` matches any text, and `path#key` one key. With none, all.",
    )


class ConnectorSerializer(serializers.Serializer[Connector]):
    """All but `name` and `type` are shown only to an admin of everything."""

    name = serializers.CharField()
    type = serializers.CharField()
    config = serializers.DictField(required=False, source="shown_config", help_text="Credentials are masked.")
    refresh_seconds = serializers.IntegerField(required=False)
    projects = serializers.ListField(child=serializers.CharField(), required=False, help_text="Those of `grants`.")
    grants = ConnectorGrantSerializer(many=True, required=False)

    def to_representation(self, instance: Connector) -> dict[str, Any]:
        shown: Any = {"name": instance.name, "type": instance.type}
        if may(self.context["request"].user, Right.ADMINISTER):
            grants = instance.grants.all()
            shown |= {
                "shown_config": actions.shown_config(instance),
                "refresh_seconds": instance.refresh_seconds,
                "projects": sorted({grant.project.name for grant in grants}),
                "grants": grants,
            }
        return super().to_representation(shown)


class ConnectorEdit(Body):
    """Each field replaces the stored one. A credential that is left out or masked is kept, and null removes it."""

    config = serializers.DictField(required=False, help_text="As its type's schema in `secret-types/` says.")
    projects = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Each keeps its grants or, with none, is granted all paths.",
    )
    grants = serializers.ListField(child=ConnectorGrantSerializer(), required=False)
    refresh_seconds = serializers.IntegerField(required=False, help_text="At least 5. With 0, only plans read.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        both = "projects" in attrs and "grants" in attrs
        if both and set(attrs.pop("projects")) != {grant["project"] for grant in attrs["grants"]}:
            raise serializers.ValidationError("`projects` and `grants` name different projects. Give one of the two.")
        return attrs


class NewConnector(ConnectorEdit):
    """Give `projects` or `grants` to let projects use it."""

    name = serializers.CharField()
    type = serializers.CharField()
    config = serializers.DictField(default=dict, help_text="As its type's schema in `secret-types/` says.")


class ConnectorFilter(filters.FilterSet):  # type: ignore[misc]
    type = filters.CharFilter()


def _fields(view: Endpoint, body: type[Body]) -> dict[str, Any]:
    require(view.user, Right.ADMINISTER)
    fields = view.read(body)
    if "projects" in fields:
        fields["projects"] = [view.find(Project.objects.all(), name=name) for name in fields["projects"]]
    if "grants" in fields:
        fields["grants"] = [
            actions.Grant(
                view.find(Project.objects.all(), name=each["project"]),
                each["environment"] and view.find(Environment.objects.all(), name=each["environment"]),
                each["paths"],
            )
            for each in fields["grants"]
        ]
    return fields


class Connectors(ListEndpoint):
    """Connectors, by name."""

    queryset = CONNECTORS
    serializer_class = ConnectorSerializer
    filterset_class = ConnectorFilter
    search_fields = ["name"]

    @extend_schema(request=NewConnector, responses={201: ConnectorSerializer})
    def post(self, request: Request) -> Response:
        """Create a connector. No store is called."""
        fields = _fields(self, NewConnector)
        fields.setdefault("grants", [actions.Grant(project) for project in fields.pop("projects", ())])
        connector = actions.create_connector(self.user, **fields)
        return Response(self.get_serializer(connector).data, 201)


class OneConnector(Endpoint):
    serializer_class = ConnectorSerializer

    def get(self, request: Request, name: str) -> Response:
        """A connector."""
        return Response(self.get_serializer(self.find(CONNECTORS, name=name)).data)

    @extend_schema(request=ConnectorEdit)
    def patch(self, request: Request, name: str) -> Response:
        """Edit a connector. With a new address, its credentials must be given again."""
        actions.edit_connector(self.user, self.find(Connector.objects.all(), name=name), **_fields(self, ConnectorEdit))
        return self.get(request, name)

    def delete(self, request: Request, name: str) -> Response:
        """Delete a connector that nothing uses, with its grants and stored values."""
        actions.delete_connector(self.user, self.find(Connector.objects.all(), name=name))
        return Response(status=204)


class ConnectorHistory(ListEndpoint):
    """Changes to a connector and its stored values, newest first."""

    queryset = Event.objects.all()
    serializer_class = EventSerializer
    search_fields = ["message"]

    def get_queryset(self) -> QuerySet[Event]:
        connector = self.find(Connector.objects.all(), name=self.kwargs["name"])
        require(self.user, Right.ADMINISTER)
        return actions.history_of(connector)
