"""Stopping automation, and letting it go on."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.base.errors import ActionError
from apps.clusters.models import Cluster, Instance
from apps.plans import pauses
from apps.plans.models import Pause


@transaction.atomic
def pause(user: User, target: Instance | Cluster | None, reason: str, expires_at: datetime | None = None) -> Pause:
    """With no target, pause the fleet. An apply that automation started stops at its next turn; people's go on."""
    require(user, Right.OPERATE, target)
    if not reason.strip():
        raise ActionError("Give a reason, so that others know when it is safe to resume.")
    if expires_at and expires_at <= timezone.now():
        raise ActionError("The expiry has passed already. Give a later time, or none.")
    instance, cluster = (target, target.cluster) if isinstance(target, Instance) else (None, target)
    return pauses.begin(
        Pause(cluster=cluster, instance=instance, reason=reason.strip(), expires_at=expires_at, created_by=user)
    )


@transaction.atomic
def resume(user: User, paused: Pause) -> None:
    require(user, Right.OPERATE, paused if paused.cluster else None)
    pauses.lift(paused, user)
