"""Taking objects out of a build with patches of ours, since the files that give them must stay as they are."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pilotage.flux.patches import literally
from pilotage.importing.documents import dump, filled
from pilotage.importing.units import Unit
from pilotage.importing.workshop import Workshop
from pilotage.objects import Manifest, ObjectKey
from pilotage.render.result import RenderError

# With a target, kustomize reads nothing else of the patch.
_DELETE = dump({"$patch": "delete", "apiVersion": "v1", "kind": "Any", "metadata": {"name": "any"}})


def deletion(**target: str | None) -> dict[str, Any]:
    return {"target": filled({key: value or None for key, value in target.items()}), "patch": _DELETE}


def remove(shop: Workshop, unit: Unit, unwanted: Iterable[Manifest], **selector: str) -> bool:
    """Take out just these objects, or change nothing and return False. `selector` is a target to try for them all.

    Patches see objects before the folder's own `namespace` and `namePrefix` do, so each way is tried by a build.
    """
    keys = list(dict.fromkeys(map(ObjectKey.of, unwanted)))
    rest = {ObjectKey.of(each) for each in unit.objects} - set(keys)
    ways = [
        *([[deletion(**selector)]] if selector else []),
        [deletion(group=key.group, kind=key.kind, name=literally(key.name)) for key in keys],
        [deletion(group=key.group, kind=key.kind, name=literally(key.name), namespace=key.namespace) for key in keys],
        [deletion(group=group, kind=kind) for group, kind in dict.fromkeys(key.group_kind for key in keys)],
    ]
    for patches in ways if keys else ():
        try:
            objects = shop.objects_of(replace(unit, patches=unit.patches + patches))
        except RenderError:
            continue
        if set(map(ObjectKey.of, objects)) == rest:
            unit.patches, unit.objects = unit.patches + patches, objects
            return True
    return not keys
