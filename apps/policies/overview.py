"""Policies as lists show them, with what the reader may see of their findings and installations."""

from typing import Any

from django.db.models import Count, OuterRef, Prefetch, QuerySet, Subquery
from django.db.models.functions import Coalesce

from apps.accounts.models import User
from apps.clusters.models import Environment
from apps.policies.models import Finding, ModuleInstallation, Policy, RuleInstallation, Setting
from apps.policies.models.policy import PolicyQuerySet


def visible_policies(user: User) -> PolicyQuerySet:
    """Each has `failing`, the number of live objects that it would refuse, and `installed`, that of its clusters."""
    environments = Environment.objects.visible_to(user)
    settings = Setting.objects.filter(environment=None) | Setting.objects.filter(environment__in=environments)
    rows: PolicyQuerySet = (
        Policy.objects.visible_to(user)
        .current()
        .select_related("project", "module", "updated_by")
        .defer("module__code")
        .prefetch_related(Prefetch("settings", settings.select_related("environment")))
        .annotate(
            failing=_count(Finding.objects.visible_to(user).filter(fails=True), "policy", "pk"),
            installed=_count(RuleInstallation.objects.visible_to(user), "policy", "pk")
            + _count(ModuleInstallation.objects.visible_to(user), "module", "module"),
        )
    )
    return rows


def installations_of(user: User, policy: Policy) -> QuerySet[Any]:
    rows = policy.module.installations.defer("stored_credentials") if policy.module else policy.installations.all()
    return rows.visible_to(user).select_related("cluster").order_by("cluster__name")


def _count(rows: QuerySet[Any], field: str, outer: str) -> Coalesce:
    own = rows.filter(**{field: OuterRef(outer)}).order_by().values(field)
    return Coalesce(Subquery(own.annotate(count=Count("pk")).values("count")), 0)
