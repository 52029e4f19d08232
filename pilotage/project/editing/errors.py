"""Edits that are refused."""

from collections.abc import Mapping
from typing import TypeVar

from pilotage.errors import PilotageError
from pilotage.project.problems import suggest
from pilotage.project.schema.base import NAME

T = TypeVar("T")


class EditError(PilotageError):
    """An edit cannot be made."""


def check_name(what: str, name: str) -> None:
    if not NAME.accepts(name):
        raise EditError(f"The {what}'s name must be {NAME.rule}.")


def look_up(what: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        raise EditError(f"There is no {what} '{name}'. {suggest(name, known, 'Check the name.')}")
    return known[name]
