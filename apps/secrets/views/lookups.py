"""Secrets that need a person, each counted once however many clusters use it."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.utils import timezone

from apps.base.views.requests import PageRequest
from apps.secrets.models import Use
from apps.secrets.reading import DEFAULT_STANDS_IN
from pilotage.secrets.providers.tls import NEAR_EXPIRY


def expiry(moment: datetime | None) -> str:
    """How a certificate stands: `expired`, `expiring`, or nothing."""
    if moment is None or (left := moment - timezone.now()) >= NEAR_EXPIRY:
        return ""
    return "expiring" if left > timedelta() else "expired"


def troubled(request: PageRequest) -> QuerySet[Use, dict[str, Any]]:
    """Secrets that share a cause, as all those of a sealed store do, are one row. A default that is meant is none."""
    uses = _uses(request).filter(state__in=(Use.State.FAILING, Use.State.MISSING))
    uses = uses.exclude(Q(applied_fingerprint="") | Q(applied_fingerprint=F("fingerprint")), message=DEFAULT_STANDS_IN)
    causes = _grouped(uses, "state", "message", "connector__name")
    return causes.annotate(at=Max("read_at")).order_by("state", "message")


def expiring(request: PageRequest) -> QuerySet[Use, dict[str, Any]]:
    uses = _uses(request).filter(expires_at__lt=timezone.now() + NEAR_EXPIRY)
    return _grouped(uses, "name").annotate(at=Min("expires_at")).order_by("at", "name")


def _uses(request: PageRequest) -> QuerySet[Use]:
    return Use.objects.visible_to(request.user).filter(instance__cluster__orphaned=False)


def _grouped(uses: QuerySet[Use], *fields: str) -> QuerySet[Use, dict[str, Any]]:
    groups: QuerySet[Use, dict[str, Any]] = uses.values(*fields, project=F("instance__cluster__project__name"))
    return groups.annotate(
        first=Min("name"),
        other_secrets=Count("name", distinct=True) - 1,
        cluster=Min("instance__cluster__name"),
        others=Count("instance__cluster", distinct=True) - 1,
    )
