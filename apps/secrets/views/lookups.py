"""Secrets that need a person, each counted once however many clusters use it."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, F, Max, Min, QuerySet
from django.utils import timezone

from apps.base.views.requests import PageRequest
from apps.secrets.models import Use
from pilotage.secrets.providers.tls import NEAR_EXPIRY


def expiry(moment: datetime | None) -> str:
    """How a certificate stands: `expired`, `expiring`, or nothing."""
    if moment is None or (left := moment - timezone.now()) >= NEAR_EXPIRY:
        return ""
    return "expiring" if left > timedelta() else "expired"


def troubled(request: PageRequest) -> QuerySet[Use, dict[str, Any]]:
    uses = _uses(request).filter(state__in=(Use.State.FAILING, Use.State.MISSING))
    return _by_secret(uses, "state").annotate(cause=Max("message"), at=Max("read_at")).order_by("state", "name")


def expiring(request: PageRequest) -> QuerySet[Use, dict[str, Any]]:
    uses = _uses(request).filter(expires_at__lt=timezone.now() + NEAR_EXPIRY)
    return _by_secret(uses).annotate(at=Min("expires_at")).order_by("at", "name")


def _uses(request: PageRequest) -> QuerySet[Use]:
    return Use.objects.visible_to(request.user).filter(instance__cluster__orphaned=False)


def _by_secret(uses: QuerySet[Use], *further: str) -> QuerySet[Use, dict[str, Any]]:
    named: QuerySet[Use, dict[str, Any]] = uses.values("name", *further, project=F("instance__cluster__project__name"))
    return named.annotate(cluster=Min("instance__cluster__name"), others=Count("instance__cluster", distinct=True) - 1)
