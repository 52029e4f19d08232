"""Flux adds `commonMetadata` after it substitutes, and a project adds `common_metadata` before."""

from typing import Any

from pilotage.importing.documents import dump, filled
from pilotage.importing.units import Unit
from pilotage.importing.workshop import Workshop
from pilotage.project.exemption import EXEMPTION, is_exempt

_Entries = dict[str, dict[str, str]]


def keep_literal(shop: Workshop, unit: Unit) -> None:
    if unit.substitute != "flux":
        return
    for entries in unit.common_metadata.values():
        if entries.get(EXEMPTION) == "disabled":
            del entries[EXEMPTION]
            reason = f"{unit.name} goes without `{EXEMPTION}` in its `commonMetadata`, which stops nothing in Flux."
            shop.omit(unit.file, reason, "To stop substitution, write `substitute: none` in its template.")
    raw, rest = _picked(unit.common_metadata, special=True), _picked(unit.common_metadata, special=False)
    escaped = {part: {key: text.replace("$", "$$") for key, text in each.items()} for part, each in raw.items()}
    if raw and any(map(is_exempt, unit.objects)):
        # Nothing would undo the escapes in an exempt object, so patches give each object the form that it needs.
        exempt = [_patch(raw, {f"{each}_selector": f"{EXEMPTION}=disabled"}) for each in ("annotation", "label")]
        unit.patches = [*unit.patches, _patch(escaped, {"name": ".*"}), *exempt]
        escaped = {}
    unit.common_metadata = filled({part: rest.get(part, {}) | escaped.get(part, {}) for part in unit.common_metadata})


def _picked(common: _Entries, *, special: bool) -> _Entries:
    return filled(
        {
            part: {key: text for key, text in entries.items() if ("${" in text or "$$" in text) == special}
            for part, entries in common.items()
        }
    )


def _patch(entries: _Entries, target: dict[str, str]) -> dict[str, Any]:
    return {
        "target": target,
        "patch": dump({"apiVersion": "v1", "kind": "Any", "metadata": {"name": "any", **entries}}),
    }
