"""What a change does, apart from all that it leaves alone: two clusters may differ, and still get the same change."""

from collections.abc import Iterator
from typing import Any

from pilotage.kube.restarts import RESTART_ANNOTATION
from pilotage.objects import FieldPath, Manifest

Edit = tuple[FieldPath, Any, Any]


def edits(before: Manifest | None, after: Manifest | None) -> list[Edit]:
    """Return each field that changes, with its values before and after."""
    return list(_edits((), before, after)) if before and after else [((), before, after)]


def _edits(path: FieldPath, old: Any, new: Any) -> Iterator[Edit]:
    if old == new:
        return
    if path[-1:] == (RESTART_ANNOTATION,):  # Its value names the plan.
        yield path, None, None
    elif isinstance(old, dict | None) and isinstance(new, dict | None) and (old or new):
        old, new = old or {}, new or {}
        for key in sorted(old | new):
            yield from _edits((*path, key), old.get(key), new.get(key))
    elif paired := _paired(old, new):
        yield from _edits(path, *paired)
    else:
        yield path, old, new


def _paired(old: Any, new: Any) -> tuple[dict[Any, Any], dict[Any, Any]] | None:
    """Return two lists as maps, by their items' names or else by position. None says that they cannot be paired."""
    if not (isinstance(old, list) and isinstance(new, list)):
        return None
    if not all(isinstance(item, dict) and isinstance(item.get("name"), str) for item in old + new):
        return (dict(enumerate(old)), dict(enumerate(new))) if len(old) == len(new) else None
    one, other = ({item["name"]: item for item in side} for side in (old, new))
    keeps_order = [name for name in one if name in other] == [name for name in other if name in one]
    return (one, other) if keeps_order and (len(one), len(other)) == (len(old), len(new)) else None
