"""What policies say of an object, and what follows from that in a policy's mode."""

from datetime import datetime
from typing import Literal, NamedTuple

from pilotage.objects import ObjectKey
from pilotage.policy.modes import Mode, Modes

API_SERVER = "API server"
"""The policy to which the server's own warnings are credited. No other can have a space in its name."""

MAX_MESSAGE_CHARACTERS = 2000

Result = Literal["violation", "error", "warning", "mutation"]
Effect = Literal["block", "warn", "excused", "audit", "applied"]
"""The most telling comes first."""


class Remark(NamedTuple):
    policy: str
    result: Result
    message: str

    @property
    def objects(self) -> bool:
        """An error counts, as a policy that could not decide must not let an object pass."""
        return self.result in ("violation", "error")


class Finding(NamedTuple):
    policy: str
    result: Result
    message: str
    effect: Effect


def weigh(remark: Remark, key: ObjectKey, modes: Modes, now: datetime) -> Finding:
    mode = modes.of(remark.policy)
    if mode is Mode.AUDIT:
        return Finding(*remark, "audit")
    if remark.result == "mutation":
        return Finding(*remark, "applied")
    if mode is Mode.WARN or not remark.objects:
        return Finding(*remark, "warn")
    is_excused = modes.waiver(remark.policy, key.kind, key.namespace, key.name, now)
    return Finding(*remark, "excused" if is_excused else "block")


def printable(message: str) -> str:
    """Return a policy's words as any database and terminal takes them."""
    text = message[:MAX_MESSAGE_CHARACTERS]
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)
