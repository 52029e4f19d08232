"""A plan in one sentence: "redis_version 7.2 → 7.4: 1 update, restarts redis-cart"."""

from collections import Counter
from collections.abc import Collection, Sequence

from django.utils.text import Truncator

from pilotage.kube.intent import Action
from pilotage.plan.model import Change
from pilotage.project.resolved import ResolvedInstance

NAMED = 3

_NOUNS = {
    Action.DELETE: ("delete", "deletes"),
    Action.REPLACE: ("replacement", "replacements"),
    Action.ADOPT: ("adoption", "adoptions"),
    Action.UPDATE: ("update", "updates"),
    Action.CREATE: ("create", "creates"),
    Action.MOVE: ("move", "moves"),
    Action.KEEP: ("left running", "left running"),
}


def value_changes(before: ResolvedInstance | None, after: ResolvedInstance | None) -> list[dict[str, str]]:
    if before is None or after is None:
        return []
    old = before.variables
    return [
        {"variable": name, "before": old[name].shown, "after": value.shown}
        for name, value in after.variables.items()
        if name in old and old[name].text != value.text
    ]


def describe_value(change: dict[str, str]) -> str:
    before, after = (_brief(change[side]) for side in ("before", "after"))
    return f"{change['variable']} {before} → {after}"


def headline(reasons: Sequence[str], changes: Collection[Change]) -> str:
    counts = Counter(change.action for change in changes)
    effects = [f"{counts[action]} {_NOUNS[action][counts[action] > 1]}" for action in Action if counts[action]]
    if restarted := [change.key.name for change in changes if change.restarts]:
        effects.append(f"restarts {listed(restarted)}")
    effect = ", ".join(effects) or "nothing to change"
    return f"{listed(reasons, '; ')}: {effect}" if reasons else effect.capitalize()


def listed(names: Sequence[str], separator: str = ", ", most: int = NAMED) -> str:
    unique = list(dict.fromkeys(names))
    return separator.join(unique[:most]) + (f" and {len(unique) - most} more" if len(unique) > most else "")


def _brief(text: str) -> str:
    return Truncator(" ".join(text.split())).chars(40) or '""'
