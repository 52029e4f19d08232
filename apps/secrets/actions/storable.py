"""JSON can say things that PostgreSQL cannot keep."""

import json
import re

from apps.base.errors import ActionError

_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")


def require_storable(value: object, subject: str) -> None:
    try:
        storable = not _NUL.search(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
    except ValueError:
        storable = False
    if not storable:
        raise ActionError(f"{subject} hold a NUL, half of a surrogate pair, infinity or NaN. Remove it.")
