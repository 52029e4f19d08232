"""Exceptions: objects that are excused from a policy for a time."""

import django_filters as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.api.endpoints import Endpoint, ListEndpoint
from apps.base.api.serializers import Body
from apps.clusters.models import Cluster
from apps.policies import actions
from apps.policies.models import Policy, Waiver
from apps.projects.models import NAME_LENGTH

WAIVERS = Waiver.objects.select_related("policy", "cluster", "created_by")


class ExceptionSerializer(serializers.ModelSerializer[Waiver]):
    policy = serializers.CharField(source="policy.name")
    cluster = serializers.CharField(source="cluster.name")
    created_by = serializers.CharField(source="created_by.username", allow_null=True)

    class Meta:
        model = Waiver
        fields = [
            *["id", "policy", "cluster", "kind", "namespace", "name"],
            *["reason", "expires_at", "created_by", "created_at"],
        ]


class NewException(Body):
    policy = serializers.CharField()
    cluster = serializers.CharField()
    kind = serializers.CharField(max_length=NAME_LENGTH)
    namespace = serializers.CharField(default="", allow_blank=True, help_text="Empty for an object that has none.")
    name = serializers.CharField(max_length=NAME_LENGTH)
    reason = serializers.CharField()
    expires_at = serializers.DateTimeField(help_text="At most a year ahead.")


class ByPolicyAndCluster(filters.FilterSet):  # type: ignore[misc]
    policy = filters.CharFilter("policy__name")
    cluster = filters.CharFilter("cluster__name")


class Exceptions(ListEndpoint):
    """The exceptions in force."""

    queryset = WAIVERS
    serializer_class = ExceptionSerializer
    filterset_class = ByPolicyAndCluster

    @extend_schema(request=NewException, responses={201: ExceptionSerializer})
    def post(self, request: Request) -> Response:
        """Excuse one object of one cluster from a policy. A plan that it blocked stays so: make a new one."""
        body = self.read(NewException)
        policy = self.find(Policy.objects.current(), name=body.pop("policy"))
        cluster = self.find(Cluster.objects.all(), name=body.pop("cluster"))
        return Response(ExceptionSerializer(actions.grant_exception(self.user, policy, cluster, **body)).data, 201)


class OneException(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """End an exception early."""
        actions.revoke_exception(self.user, self.find(WAIVERS, pk=id))
        return Response(status=204)
