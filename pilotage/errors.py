"""The base of every failure that is shown to a person."""

import logging
import traceback

log = logging.getLogger(__name__)


class PilotageError(Exception):
    """An expected failure. Its message gives the cause, then the next step, and never holds a secret's value.

    Anything else that is raised is a bug, and its text is not shown.
    """


def unexpected(error: BaseException, work: object) -> str:
    """Log a bug, and return what to show. Its text may quote whatever was being handled, so that is left out."""
    name = type(error).__name__
    log.error("%s failed with %s\n%s", work, name, "".join(traceback.format_tb(error.__traceback__)))
    return f"Pilotage met an unexpected error ({name}). The worker's log says where; please report it."
