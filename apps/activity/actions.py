from typing import Any

from apps.accounts.models import User
from apps.activity.models import Event


def record(
    actor: User | None,
    verb: str,
    message: str,
    *,
    project_id: int | None = None,
    cluster_id: int | None = None,
    plan_id: int | None = None,
    rollout_id: int | None = None,
    before: Any = None,
    after: Any = None,
) -> Event:
    """Write an audit event in the caller's transaction. Nothing passed here may hold a secret's value.

    The message follows the actor's name: "approved plan 12". An event about a cluster names its project too.
    """
    return Event.objects.create(
        actor=actor,
        actor_name=actor.username if actor else "",
        verb=verb,
        message=message,
        project_id=project_id,
        cluster_id=cluster_id,
        plan_id=plan_id,
        rollout_id=rollout_id,
        before=before,
        after=after,
    )
