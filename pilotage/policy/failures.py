"""Telling of a callback that raised. An error's text may quote what it handled, such as a Secret or a stored value."""

import logging
import traceback

from pilotage.errors import PilotageError
from pilotage.kube.errors import ApiError, ForbiddenError
from pilotage.objects import Manifest
from pilotage.policy.matching import names_of

log = logging.getLogger(__name__)

MAX_CHARACTERS = 300


def report_failure(error: BaseException, who: object, obj: Manifest | None = None, *, may_quote: bool = False) -> str:
    """Log where it failed, and return a clause for whoever sent the request. Only that may quote the error's text."""
    guarded = _guarded(error)
    log.error("%s %s%s\n%s", who, guarded, _about(obj), "".join(traceback.format_tb(error.__traceback__)).rstrip())
    is_quoted = may_quote and not isinstance(error, PilotageError) and str(error)
    return (f"{guarded}: {error}" if is_quoted else guarded)[:MAX_CHARACTERS]


def _about(obj: Manifest | None) -> str:
    """The name is quoted, as admission sees it before it is validated."""
    return "" if obj is None else f", on {'/'.join(filter(None, names_of(obj)))[:MAX_CHARACTERS]!r}"


def _guarded(error: BaseException) -> str:
    if isinstance(error, ApiError) and not (isinstance(error, ForbiddenError) and error.lacks_right):
        fields = ", ".join(sorted({cause["field"] for cause in error.causes if cause.get("field")}))
        return f"failed: the cluster answered {error.status} {error.reason}".rstrip() + (fields and f" about {fields}")
    return f"failed: {error}" if isinstance(error, PilotageError) else f"failed with {type(error).__name__}"
