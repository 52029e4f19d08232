"""What a rule asks of an object, in CEL, whether a user wrote it or the pack did."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pilotage.cel import Variables

CONTAINERS = (
    "containers",
    "object.spec.containers + object.spec.?initContainers.orValue([]) + object.spec.?ephemeralContainers.orValue([])",
)


class Check(NamedTuple):
    expression: str
    message: str
    message_expression: str = ""


class Checks(NamedTuple):
    variables: Variables
    checks: tuple[Check, ...]


def literal(value: str | Sequence[str] | Sequence[Sequence[str]] | Mapping[str, str]) -> str:
    """JSON's escapes are CEL's too, but for the surrogate pairs that JSON uses to stay within ASCII."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def none_of(items: str, fault: str, message: str, name: str = "'container ' + c.name") -> Check:
    """No item `c` may have the fault. The message names those that do in place of `{}`."""
    before, _, after = message.partition("{}")
    names = f"{items}.filter(c, {fault}).map(c, {name}).join(' and ')"
    return Check(
        f"!{items}.exists(c, {fault})",
        f"{before}the pod{after}",
        f"{literal(before)} + {names} + {literal(after)}",
    )
