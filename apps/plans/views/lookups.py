"""Plans as pages list and find them, and the groups that the home page counts."""

from django.db.models import Exists, F, OuterRef, Q
from django.shortcuts import get_object_or_404

from apps.base.views.requests import PageRequest
from apps.plans.models import InventoryItem, Pause, Plan, PlannedInstance
from apps.plans.models.automation import PauseQuerySet
from apps.plans.models.plan import PlanQuerySet

Status = Plan.Status

# A plan that another has overtaken could only end as stale, so it waits for no one.
_overtaken = PlannedInstance.objects.filter(
    plan=OuterRef("pk"),
    changed=True,
    plan__cluster__instances__name=F("name"),
    plan__cluster__instances__writes_version__gt=F("writes_version"),
)
WAITING = Q(~Exists(_overtaken), status__in=(Status.READY, Status.APPROVED))
WORKING = Q(status__in=Plan.WORKING)
# A failure stops mattering once a later plan has been made for the cluster, unless that one was dropped.
_followed = Plan.objects.filter(cluster=OuterRef("cluster"), pk__gt=OuterRef("pk")).exclude(
    status__in=(Status.CANCELLED, Status.SUPERSEDED)
)
FAILING = Q(~Exists(_followed), status__in=(Status.FAILED, Status.STALE, Status.BLOCKED), cluster__orphaned=False)


def visible_plans(request: PageRequest) -> PlanQuerySet:
    return Plan.objects.visible_to(request.user).select_related("cluster__environment", "created_by")


def find_plan(request: PageRequest, pk: int) -> Plan:
    related = ("cluster__environment", "cluster__project", "revision", "created_by", "approved_by", "applied_by")
    return get_object_or_404(Plan.with_previews.visible_to(request.user).select_related(*related), pk=pk)


def plan_before(plan: Plan) -> Plan | None:
    """Return the plan that left the cluster as this one found it when it began to write."""
    if plan.started_at is None or not plan.moves_inputs:
        return None
    state = plan.cluster.history.filter(at__lt=plan.started_at).exclude(plan=plan).select_related("plan").first()
    return state.plan if state else None


def find_object(request: PageRequest, pk: int) -> InventoryItem:
    return get_object_or_404(InventoryItem.objects.visible_to(request.user).select_related("cluster"), pk=pk)


def visible_pauses(request: PageRequest) -> PauseQuerySet:
    return (
        Pause.objects.visible_to(request.user).in_force().select_related("cluster", "instance__cluster", "created_by")
    )
