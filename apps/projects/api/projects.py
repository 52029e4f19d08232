from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.api.endpoints import Endpoint, ListEndpoint
from apps.base.api.serializers import Body
from apps.projects import actions
from apps.projects.api.sources import SourceSettings
from apps.projects.models import Project

PROJECTS = Project.objects.select_related("revision")


class ProjectSerializer(serializers.ModelSerializer[Project]):
    revision = serializers.IntegerField(source="revision.number", allow_null=True, help_text="The current one.")

    class Meta:
        model = Project
        fields = ["name", "description", "revision", "created_at"]


class ProjectEdit(Body):
    description = serializers.CharField(allow_blank=True)


class NewProject(Body):
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True)
    source = SourceSettings(required=False, allow_null=True, help_text="What to follow. Without it, upload the files.")  # type: ignore[assignment]


class Projects(ListEndpoint):
    """Projects, by name."""

    queryset = PROJECTS
    serializer_class = ProjectSerializer
    search_fields = ["name", "description"]

    @extend_schema(request=NewProject, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Create a project: an empty one, or one that follows a source."""
        return Response(ProjectSerializer(actions.create_project(self.user, **self.read(NewProject))).data, 201)


class OneProject(Endpoint):
    serializer_class = ProjectSerializer

    def get(self, request: Request, name: str) -> Response:
        """A project."""
        return Response(ProjectSerializer(self.find(PROJECTS, name=name)).data)

    @extend_schema(request=ProjectEdit)
    def patch(self, request: Request, name: str) -> Response:
        """Change a project's description."""
        project = self.find(PROJECTS, name=name)
        actions.edit_project(self.user, project, **self.read(ProjectEdit))
        return Response(ProjectSerializer(project).data)

    def delete(self, request: Request, name: str) -> Response:
        """Delete a project with its history and clusters, none of which may have credentials."""
        actions.delete_project(self.user, self.find(PROJECTS, name=name))
        return Response(status=204)
