"""The audit trail."""

import django_filters as filters
from django.urls import path
from rest_framework import serializers

from apps.activity.models import Event
from apps.base.api.endpoints import ListEndpoint


class EventSerializer(serializers.ModelSerializer[Event]):
    actor = serializers.CharField(source="actor_name", help_text="Empty when Pilotage acted by itself.")
    project = serializers.CharField(source="project.name", allow_null=True)
    cluster = serializers.CharField(source="cluster.name", allow_null=True)

    class Meta:
        model = Event
        fields = ["id", "at", "actor", "verb", "message", "project", "cluster", "plan", "rollout", "before", "after"]


class EventFilter(filters.FilterSet):  # type: ignore[misc]
    actor = filters.CharFilter("actor_name")
    verb = filters.CharFilter(lookup_expr="startswith", help_text="Its start, such as `plan.` or `plan.approved`.")
    project = filters.CharFilter("project__name")
    cluster = filters.CharFilter("cluster__name")
    plan = filters.NumberFilter("plan__id", max_value=2**63 - 1, min_value=0)
    rollout = filters.NumberFilter("rollout__id", max_value=2**63 - 1, min_value=0)
    since = filters.IsoDateTimeFilter("at", lookup_expr="gte")


class Activity(ListEndpoint):
    """Who did what, newest first."""

    queryset = Event.objects.select_related("project", "cluster")
    serializer_class = EventSerializer
    filterset_class = EventFilter
    search_fields = ["message"]


urlpatterns = [path("activity/", Activity.as_view())]
