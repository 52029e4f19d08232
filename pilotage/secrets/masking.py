"""The one place where a Secret's values are hidden before it is shown."""

from typing import Any

from pilotage.objects import SECRET, Manifest, dig, group_kind

MASK = "********"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def mask_secret(manifest: Manifest) -> Manifest:
    """Return a Secret with its keys and none of its values, and any other object as it is. The argument is kept."""
    if group_kind(manifest) != SECRET:
        return manifest
    masked = manifest | {field: _masked(manifest[field]) for field in ("data", "stringData") if field in manifest}
    annotations = dig(manifest, "metadata", "annotations")
    if isinstance(annotations, dict) and LAST_APPLIED in annotations:
        masked["metadata"] = manifest["metadata"] | {"annotations": annotations | {LAST_APPLIED: MASK}}
    return masked


def _masked(values: Any) -> dict[str, str] | str:
    return dict.fromkeys(values, MASK) if isinstance(values, dict) else MASK
