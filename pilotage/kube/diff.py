"""The two sides of a change as a person reads them. Everything that is shown of an object passes through here."""

import difflib
from itertools import islice

from pilotage import kyaml
from pilotage.objects import SECRET, Manifest, group_kind
from pilotage.secrets.masking import LAST_APPLIED, MASK
from pilotage.secrets.sealing import Veil

CONTEXT_LINES = 4


def shown(
    before: Manifest | None, after: Manifest | None, veil: Veil | None, ages: tuple[str, str] = ("old", "new")
) -> tuple[Manifest | None, Manifest | None]:
    """Return both sides with secrets masked, in a way that still shows which of them change.

    That is all of a Secret's values and, in any object, what `veil` covers.
    """
    if veil:
        before, after = (side and veil.over(side) for side in (before, after))
    return _shown(before, after, veil, ages[0]), _shown(after, before, veil, ages[1])


def unified_diff(before: Manifest | None, after: Manifest | None) -> str:
    old, new = (kyaml.dump(side).split("\n")[:-1] if side else [] for side in (before, after))
    lines = difflib.unified_diff(old, new, n=CONTEXT_LINES, lineterm="")
    return "".join(f"{line}\n" for line in islice(lines, 2, None))


def _shown(side: Manifest | None, other: Manifest | None, veil: Veil | None, age: str) -> Manifest | None:
    if side is None:
        return None
    metadata = dict(side["metadata"])
    # kubectl copies the whole object into this annotation, secret values included.
    annotations = {name: text for name, text in metadata.pop("annotations", {}).items() if name != LAST_APPLIED}
    result = {**side, "metadata": {**metadata, "annotations": annotations} if annotations else metadata}
    if group_kind(side) == SECRET and side.get("data"):
        others = (other or {}).get("data") or {}
        result["data"] = {
            key: MASK if others.get(key, value) == value else f"{MASK} ({age} value)"
            for key, value in side["data"].items()
        }
    return veil.masked(result, other, f"{MASK} ({age} value)") if veil else result
