"""Sets of fields, in the FieldsV1 form that the API server keeps in `managedFields`.

Pilotage compares and binds to only the fields that it sets or removes. That is what keeps server defaults, status and
the work of other controllers out of diffs, drift and staleness. In a set, `f:NAME` is a key of a map, `k:JSON` a list
item with those keys, `v:JSON` a list item with that value, and `.` the container itself. An empty set under a key
stands for its whole value.
"""

import copy
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from pilotage.objects import Manifest

FieldSet = dict[str, Any]

_ABSENT: Any = object()


class Difference(NamedTuple):
    """One field whose value differs, and the manager that set the value that is there now."""

    field: str
    before: Any
    after: Any
    manager: str
    fields: FieldSet = {}
    """The same field, as a set."""


def at(*names: str) -> FieldSet:
    """Return the set of the one field at a path of map keys."""
    return {f"f:{names[0]}": at(*names[1:])} if names else {}


def union(sets: Iterable[FieldSet]) -> FieldSet:
    """The result shares the parts on which the sets agree, as a plan holds one for every object that changes."""
    result: FieldSet = {}
    for fields in sets:
        for key, inner in fields.items():
            if result.setdefault(key, inner) != inner:
                result[key] = union((result[key], inner))
    return result


def without(fields: FieldSet, others: FieldSet) -> FieldSet:
    """Return the fields that are not among `others`. A container that they share is not in the result itself."""
    result = {}
    for key, inner in fields.items():
        if key not in others:
            result[key] = inner
        elif others[key] and (rest := without(inner, {".": {}, **others[key]})):
            result[key] = rest
    return result


def overlaps(fields: FieldSet, others: FieldSet) -> bool:
    return any(not inner or overlaps(inner, others[key]) for key, inner in fields.items() if key in others)


def part(manifest: Manifest, fields: FieldSet) -> Manifest:
    """Return an object with only these fields, and its name."""
    metadata = manifest["metadata"]
    picked = _pick(manifest, fields) if fields else {}
    picked = {} if picked is _ABSENT else picked
    names = {key: metadata[key] for key in ("name", "namespace") if metadata.get(key)}
    head = {"apiVersion": manifest["apiVersion"], "kind": manifest["kind"]}
    return head | {"metadata": names | picked.pop("metadata", {})} | picked


def remove(value: Any, fields: FieldSet) -> Any:
    """Return a copy with these fields taken out."""
    if isinstance(value, dict):
        members = [(key, item, fields.get(f"f:{key}")) for key, item in value.items()]
    elif isinstance(value, list):
        members = [(index, item, _item_fields(item, fields)) for index, item in enumerate(value)]
    else:
        return value
    kept = {
        key: item if inner is None else remove(item, inner)
        for key, item, inner in members
        if inner is None or (inner and "." not in inner)
    }
    return kept if isinstance(value, dict) else list(kept.values())


def graft(target: Any, source: Any, fields: FieldSet) -> Any:
    """Return a copy of `target` in which these fields are as they are in `source`."""
    result = copy.copy(target)
    for key, inner in fields.items():
        own, theirs = _member(target, key), _member(source, key)
        if inner and _is_map_on_one_side(key, own, theirs):
            value = graft(own or {}, theirs, inner) or None
        else:
            value = graft(own, theirs, inner) if inner and None not in (own, theirs) else theirs
        if isinstance(result, dict):
            result.pop(key[2:], None)
            result |= {} if value is None else {key[2:]: value}
        else:
            index = len(result) if own is None else result.index(own)
            result[index : index + 1] = [] if value is None else [value]
    return result


def differences(
    before: Any, after: Any, fields: FieldSet, managers: Mapping[str, FieldSet], path: str = ""
) -> Iterator[Difference]:
    """Yield each field that differs. `managers` holds the fields of whoever may have set `before`."""
    for key, inner in fields.items():
        if key == "." or (old := _member(before, key)) == (new := _member(after, key)):
            continue
        owners = {name: owned[key] for name, owned in managers.items() if key in owned}
        field = f"{path}{_step(key)}"
        descends = None not in (old, new) or _is_map_on_one_side(key, old, new)
        nested = list(differences(old, new, inner, owners, field)) if descends else []
        for each in nested or [Difference(field.removeprefix("."), old, new, next(reversed(owners), ""))]:
            yield each._replace(fields={key: each.fields})


def _is_map_on_one_side(key: str, one: Any, other: Any) -> bool:
    """A missing map is as an empty one. A missing list item is not: it cannot be without the fields that name it."""
    return key.startswith("f:") and {type(one), type(other)} == {dict, type(None)}


def _pick(value: Any, fields: FieldSet) -> Any:
    picked: Any
    if not fields or not isinstance(value, dict | list):
        return value
    if isinstance(value, dict):
        picked = {
            key: found
            for key, item in value.items()
            if (inner := fields.get(f"f:{key}")) is not None and (found := _pick(item, inner)) is not _ABSENT
        }
    else:
        picked = [
            found
            for item in value
            if (inner := _item_fields(item, fields)) is not None and (found := _pick(item, inner)) is not _ABSENT
        ]
    return picked or _ABSENT


def _item_fields(item: Any, fields: FieldSet) -> FieldSet | None:
    return next((inner for key, inner in fields.items() if _selects(key, item)), None)


def _member(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return value.get(key[2:])
    return next((item for item in value if _selects(key, item)), None) if isinstance(value, list) else None


def _selects(key: str, item: Any) -> bool:
    if key.startswith("k:"):
        # A manifest may leave out a key that the server defaults, and the only common one is a port's protocol.
        return isinstance(item, dict) and all(
            item.get(name, "TCP" if name == "protocol" else None) == wanted for name, wanted in _selector(key).items()
        )
    return key.startswith("v:") and _selector(key) == item


@lru_cache(4096)
def _selector(key: str) -> Any:
    return json.loads(key[2:])


def _step(key: str) -> str:
    if key.startswith("f:"):
        return f".{key[2:]}"
    selector = _selector(key)
    return f"[{'/'.join(map(str, selector.values())) if key.startswith('k:') else selector}]"
