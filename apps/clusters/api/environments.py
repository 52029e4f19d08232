from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.api.endpoints import Endpoint, ListEndpoint
from apps.base.api.serializers import Body
from apps.clusters import actions
from apps.clusters.models import Environment

ENVIRONMENTS = Environment.objects.all()


class EnvironmentSerializer(serializers.ModelSerializer[Environment]):
    class Meta:
        model = Environment
        fields = ["name", "description"]


class NewEnvironment(Body):
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True)


class EnvironmentEdit(Body):
    description = serializers.CharField(allow_blank=True)


class Environments(ListEndpoint):
    """Environments, by name."""

    queryset = ENVIRONMENTS
    serializer_class = EnvironmentSerializer
    search_fields = ["name", "description"]

    @extend_schema(request=NewEnvironment, responses={201: EnvironmentSerializer})
    def post(self, request: Request) -> Response:
        """Create an environment."""
        environment = actions.create_environment(self.user, **self.read(NewEnvironment))
        return Response(EnvironmentSerializer(environment).data, 201)


class OneEnvironment(Endpoint):
    serializer_class = EnvironmentSerializer

    def get(self, request: Request, name: str) -> Response:
        """An environment."""
        return Response(EnvironmentSerializer(self.find(ENVIRONMENTS, name=name)).data)

    @extend_schema(request=EnvironmentEdit)
    def patch(self, request: Request, name: str) -> Response:
        """Change an environment's description."""
        environment = self.find(ENVIRONMENTS, name=name)
        actions.edit_environment(self.user, environment, **self.read(EnvironmentEdit))
        return Response(EnvironmentSerializer(environment).data)

    def delete(self, request: Request, name: str) -> Response:
        """Delete an environment that holds no clusters, with the grants for it."""
        actions.delete_environment(self.user, self.find(ENVIRONMENTS, name=name))
        return Response(status=204)
