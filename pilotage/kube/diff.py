"""The two sides of a change as a person reads them. Everything that is shown of an object passes through here."""

import difflib
from itertools import islice

from pilotage import kyaml
from pilotage.objects import SECRET, Manifest, group_kind
from pilotage.secrets.masking import LAST_APPLIED, MASK

CONTEXT_LINES = 4


def shown(before: Manifest | None, after: Manifest | None) -> tuple[Manifest | None, Manifest | None]:
    """Return both sides with a Secret's values masked, in a way that still shows which of them change."""
    return _shown(before, after, "old"), _shown(after, before, "new")


def unified_diff(before: Manifest | None, after: Manifest | None) -> str:
    old, new = (kyaml.dump(side).split("\n")[:-1] if side else [] for side in (before, after))
    lines = difflib.unified_diff(old, new, n=CONTEXT_LINES, lineterm="")
    return "".join(f"{line}\n" for line in islice(lines, 2, None))


def _shown(side: Manifest | None, other: Manifest | None, age: str) -> Manifest | None:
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
    return result
