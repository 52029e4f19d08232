"""What a person is told when work in a worker fails."""

import logging
import traceback
from typing import Any

from django.db import InterfaceError, OperationalError

from pilotage.errors import PilotageError
from pilotage.project.problems import InvalidProjectError

log = logging.getLogger(__name__)

MOST_PROBLEMS = 100


def explain(error: Exception, work: object) -> str:
    """Return the message for a failure. Losing the database is raised again, for the sweep to resume the work."""
    if isinstance(error, OperationalError | InterfaceError):
        raise error
    if isinstance(error, PilotageError):
        return str(error)
    # An unexpected error's text may quote whatever was being handled, so only its type and place are logged.
    name = type(error).__name__
    log.error("%s failed with %s\n%s", work, name, "".join(traceback.format_tb(error.__traceback__)))
    return f"Pilotage met an unexpected error ({name}). The worker's log says where; please report it."


def describe(error: Exception, work: object) -> tuple[str, list[dict[str, Any]]]:
    """As `explain`, with the errors of files that are not valid set apart from the message, which names the first."""
    if not isinstance(error, InvalidProjectError):
        return explain(error, work), []
    first, *others = errors = [each for each in error.problems if each.severity == "error"]
    more = f" And {len(others):,} more." if others else ""
    message = f"The files are not valid. {first.file}, line {first.line}: {first.message}{more}"
    return message, [each.as_dict() for each in errors[:MOST_PROBLEMS]]
