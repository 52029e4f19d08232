"""The routes under a cluster that concern what was applied to it."""

from typing import Any

import django_filters as filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.api.endpoints import Endpoint, ListEndpoint
from apps.clusters.models import Cluster, Health
from apps.plans import actions
from apps.plans.api.serializers import InventoryItemSerializer
from apps.plans.models import InventoryItem


class InventoryFilter(filters.FilterSet):  # type: ignore[misc]
    instance = filters.CharFilter()
    kind = filters.CharFilter()
    namespace = filters.CharFilter()
    health = filters.ChoiceFilter(choices=Health.choices)
    drifted = filters.BooleanFilter("drift", lookup_expr="isnull", exclude=True)


class OnCluster(Endpoint):
    @property
    def cluster(self) -> Cluster:
        return self.find(Cluster.objects.all(), name=self.kwargs["name"])


class Check(OnCluster):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Check drift and health now. The cluster's `checked_at` moves when that is done."""
        actions.request_check(self.user, self.cluster)
        return Response(status=status.HTTP_202_ACCEPTED)


class Inventory(OnCluster, ListEndpoint):
    """The objects that Pilotage owns in a cluster, with their health and drift at the last check."""

    queryset = InventoryItem.objects.none()
    serializer_class = InventoryItemSerializer
    filterset_class = InventoryFilter
    search_fields = ["name"]

    def get_queryset(self) -> QuerySet[InventoryItem]:
        return self.cluster.inventory.all()
