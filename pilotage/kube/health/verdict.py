"""What is said of an object's health."""

from dataclasses import dataclass
from typing import Literal

State = Literal["healthy", "progressing", "failed", "unknown"]


@dataclass(frozen=True)
class Health:
    """`failed` means that waiting will not help, and `unknown` that the object gives no signal to wait for."""

    state: State
    message: str = ""
    pod: str = ""
    """The pod that the message is about, in the object's namespace, and below it the container whose log to read."""
    container: str = ""


HEALTHY = Health("healthy")
