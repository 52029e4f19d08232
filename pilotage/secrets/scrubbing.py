"""Taking known secret values out of text that Pilotage did not write, such as a pod's log."""

import base64
import json
from collections.abc import Iterable

from pilotage.objects import SECRET, Manifest, group_kind
from pilotage.secrets.masking import MASK
from pilotage.secrets.sealing import fields_of

# Masking every "1" or "yes" would leave nothing to read, and would hide nothing that could not be guessed.
SHORTEST = 4


def values_of(manifest: Manifest) -> list[bytes]:
    """Return what a Secret holds unsealed. Any other object gives nothing."""
    data = manifest.get("data") if group_kind(manifest) == SECRET else None
    sealed = fields_of(manifest)
    return [base64.b64decode(encoded) for encoded in (data or {}).values() if encoded not in sealed]


def scrub(text: str, values: Iterable[bytes]) -> str:
    """Mask values: whole, quoted, in base64, and line by line, since a log may prefix each line."""
    forms: set[str] = set()
    for raw in values:
        value, encoded = raw.decode(errors="replace"), base64.b64encode(raw).decode()
        if len(value) >= SHORTEST:
            forms |= {encoded, encoded.rstrip("="), value, json.dumps(value, ensure_ascii=False)[1:-1]}
            forms |= {line.strip() for line in value.splitlines()}
    for form in sorted(forms, key=len, reverse=True):
        if len(form) >= SHORTEST:
            text = text.replace(form, MASK)
    return text
