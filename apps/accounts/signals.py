"""Events name users, so `activity` lies above this app, and hears of its changes through a signal."""

from django.dispatch import Signal

from apps.accounts.models import User

# Sent inside the change's transaction, with the arguments of `activity.actions.record`.
account_changed = Signal()


def audit(actor: User | None, verb: str, message: str, *, project_id: int | None = None) -> None:
    account_changed.send(User, actor=actor, verb=verb, message=message, project_id=project_id)
