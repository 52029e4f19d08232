"""What the callbacks of a watch receive, and how they give up."""

from dataclasses import dataclass, field
from typing import Literal

from pilotage.objects import Manifest

Phase = Literal["ADDED", "MODIFIED", "DELETED"]


@dataclass(frozen=True)
class Event:
    """`object` is the callback's own copy. `attempt` counts from 1."""

    phase: Phase
    object: Manifest = field(repr=False)
    attempt: int = 1


class PermanentError(Exception):
    """Raise it where trying again cannot help. The callback runs again when the object next changes."""
