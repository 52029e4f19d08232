"""Why an action refused. Pages show the message; the API adds the status and the stable code."""

from collections.abc import Mapping
from typing import Any

from pilotage.errors import PilotageError


class ActionError(PilotageError):
    status = 400
    code = "invalid"

    def __init__(self, message: str, *, code: str | None = None, details: Mapping[str, Any] | None = None) -> None:
        """`details` are further keys for the API's error body, such as `problems`."""
        super().__init__(message)
        self.code = code or self.code
        self.details = dict(details or {})


class NotAllowedError(ActionError):
    status = 403
    code = "forbidden"


class ConflictError(ActionError):
    """The request is fine, but not in the present state."""

    status = 409
    code = "conflict"
