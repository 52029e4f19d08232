"""What the audit trail says of mappings: which parts were added, changed and removed."""

from collections import Counter
from typing import Any

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.activity.actions import record
from apps.activity.models import Event
from apps.base.errors import ConflictError
from apps.secrets.actions.scopes import scope_of
from apps.secrets.models import Connector, Manager
from pilotage.secrets.mapping import ManagerSpec
from pilotage.wording import listed

_SETTINGS = {"name", "default_connector", "default_provider", "rules"}


class StaleError(ConflictError):
    """`seen` is what to send in order to save all the same."""

    def __init__(self, change: Event) -> None:
        super().__init__(
            f"Since this page was opened, {change.actor_name or 'Pilotage'} {change.message}. "
            "Open it anew to keep that change, or save again to undo it."
        )
        self.seen = str(change.pk)


def history_of(row: Manager | Connector) -> QuerySet[Event]:
    """Newest first. It is for those who may see the manager, or administer the connector."""
    kind = row._meta.model_name
    verbs = ["manager.created", "manager.edited"]
    if isinstance(row, Connector):
        verbs = ["connector.created", "connector.edited", "value.set", "value.generated", "value.deleted"]
    return Event.objects.filter(Q((f"after__{kind}", row.pk)), verb__in=verbs)


def last_seen(row: Manager | Connector) -> str:
    """What a page that shows all of a row sends back with it, as `seen`."""
    change = _last_change(row)
    return str(change.pk) if change else ""


def require_seen(row: Manager | Connector, seen: str | None) -> None:
    """The caller has locked the row."""
    if seen is not None and (change := _last_change(row)) and str(change.pk) != seen:
        raise StaleError(change)


def _last_change(row: Manager | Connector) -> Event | None:
    return history_of(row).exclude(verb__startswith="value.").first()


def parts_of(manager: Manager, spec: ManagerSpec) -> dict[str, Any]:
    """Each thing that a person would say was changed, by what they would call it."""
    settings = spec.model_dump(include=_SETTINGS, exclude_defaults=True)
    parts = {name.replace("_", " "): value for name, value in settings.items()}
    parts["scope"] = scope_of(manager).model_dump(exclude_defaults=True)
    for kind, entries in (("provider", spec.providers), ("secret", spec.secrets)):
        parts |= {f"{kind} {each.name}": each.model_dump(exclude={"name"}, exclude_defaults=True) for each in entries}
    seen: Counter[str] = Counter()
    for injection in spec.injections:
        title = (
            f"injection of {injection.secret or injection.provider or 'the default provider'} into {injection.instance}"
        )
        seen[title] += 1
        parts[title + (f" ({seen[title]})" if seen[title] > 1 else "")] = injection.model_dump(exclude_defaults=True)
    return parts


def record_change(user: User, manager: Manager, before: dict[str, Any] | None, after: dict[str, Any] | None) -> None:
    """`before` and `after` are from `parts_of`. The event keeps only the parts that differ."""
    done = "created" if before is None else "deleted" if after is None else "edited"
    old, new = before or {}, after or {}
    differing = [name for name in old | new if old.get(name) != new.get(name)]
    told = [name for name in differing if done == "edited" or name not in ("name", "scope")]
    changes = {
        "added": [name for name in told if name not in old],
        "changed": [name for name in told if name in old and name in new],
        "removed": [name for name in told if name not in new],
    }
    summary = "; ".join(f"{verb} {listed(names)}" for verb, names in changes.items() if names)
    if done == "edited" and not summary:
        summary = "changed the order"
    before, after = (
        None if parts is None else {"manager": manager.pk} | {name: parts[name] for name in differing if name in parts}
        for parts in (before, after)
    )
    record(
        user,
        f"manager.{done}",
        f"{done} the secret manager {manager}" + (f": {summary}" if summary else ""),
        project_id=manager.place.project_id,
        cluster_id=manager.cluster_id,
        before=before,
        after=after,
    )
