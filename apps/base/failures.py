"""What a person is told when work in a worker fails."""

import logging
import traceback

from django.db import InterfaceError, OperationalError

from pilotage.errors import PilotageError

log = logging.getLogger(__name__)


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
