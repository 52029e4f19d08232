from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import Right, require
from apps.base.api.endpoints import Endpoint
from apps.base.api.serializers import Body
from apps.projects.models import Project
from apps.rollouts import actions
from apps.rollouts.api.serializers import stages_field
from apps.rollouts.models import Strategy


class StrategySerializer(Body):
    stages = stages_field(help_text="In order.")
    roll_back = serializers.BooleanField(default=True, help_text="Whether a stage that fails is rolled back by itself.")


class ProjectStages(Endpoint):
    serializer_class = StrategySerializer

    def get(self, request: Request, name: str) -> Response:
        """The stages that a project's changes go through. With none, there is one for each environment."""
        project = self.find(Project.objects.all(), name=name)
        require(self.user, Right.VIEW, project)
        return Response(StrategySerializer(Strategy.objects.filter(project=project).first() or Strategy()).data)

    def put(self, request: Request, name: str) -> Response:
        """Set a project's stages. A rollout that has begun keeps its own."""
        actions.set_strategy(self.user, self.find(Project.objects.all(), name=name), **self.read(StrategySerializer))
        return self.get(request, name)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Remove a project's stages."""
        actions.remove_strategy(self.user, self.find(Project.objects.all(), name=name))
        return Response(status=204)
