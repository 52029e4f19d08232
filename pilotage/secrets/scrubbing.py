"""Taking known secret values out of text that Pilotage did not write, such as a pod's log."""

import base64
from collections.abc import Iterable

from pilotage.objects import Manifest
from pilotage.secrets.masking import MASK

# Masking every "1" or "yes" would leave nothing to read, and would hide nothing that could not be guessed.
SHORTEST = 4


def scrub(text: str, secrets: Iterable[Manifest]) -> str:
    """Mask the values of these Secrets: whole, in base64, and line by line, since a log may prefix each line."""
    forms: set[str] = set()
    for secret in secrets:
        for encoded in (secret.get("data") or {}).values():
            value = base64.b64decode(encoded).decode(errors="replace")
            if len(value) >= SHORTEST:
                forms |= {encoded, encoded.rstrip("="), value, *(line.strip() for line in value.splitlines())}
    for form in sorted(forms, key=len, reverse=True):
        if len(form) >= SHORTEST:
            text = text.replace(form, MASK)
    return text
