"""Plans as pages list and find them, and the groups that the home page counts."""

from django.db.models import Exists, OuterRef, Q
from django.shortcuts import get_object_or_404

from apps.base.views.requests import PageRequest
from apps.plans.instances import OVERTAKEN
from apps.plans.models import InventoryItem, Pause, Plan
from apps.plans.models.automation import PauseQuerySet
from apps.plans.models.plan import PlanQuerySet

Status = Plan.Status

# A plan that another has overtaken could only end as stale, so it waits for no one.
WAITING = Q(~OVERTAKEN, status__in=(Status.READY, Status.APPROVED))
WORKING = Q(status__in=Plan.WORKING)
# A failure stops mattering once a later plan has been made for the cluster, unless that one was dropped.
_followed = Plan.objects.filter(cluster=OuterRef("cluster"), pk__gt=OuterRef("pk")).exclude(status__in=Plan.DROPPED)
FAILING = Q(~Exists(_followed), status__in=(Status.FAILED, Status.STALE, Status.BLOCKED), cluster__orphaned=False)


def visible_plans(request: PageRequest) -> PlanQuerySet:
    return Plan.objects.visible_to(request.user).select_related("cluster__environment", "created_by")


def find_plan(request: PageRequest, pk: int) -> Plan:
    related = ("cluster__environment", "cluster__project", "revision", "created_by", "approved_by", "applied_by")
    return get_object_or_404(Plan.with_previews.visible_to(request.user).select_related(*related), pk=pk)


def find_object(request: PageRequest, pk: int) -> InventoryItem:
    return get_object_or_404(InventoryItem.objects.visible_to(request.user).select_related("cluster"), pk=pk)


def visible_pauses(request: PageRequest) -> PauseQuerySet:
    return (
        Pause.objects.visible_to(request.user).in_force().select_related("cluster", "instance__cluster", "created_by")
    )
