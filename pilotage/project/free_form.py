"""Reading the free-form `config` of a plugin or of an `auth` block, which loading a project leaves unchecked."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from pilotage.errors import PilotageError
from pilotage.project.problems import dotted, suggest
from pilotage.secrets.references import cause_of


class SettingsError(PilotageError):
    """Settings do not make the file that they are for. The message quotes no value."""


class Settings(BaseModel):
    """An unknown key is refused, since a misspelt one could leave an app open."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


S = TypeVar("S", bound=BaseModel)

_RULES = {
    "missing": "is missing. Add it.",
    "string_type": "must be text. Put it in quotes.",
    "list_type": "must be a list, with a dash before each item.",
    "too_short": "needs at least one item.",
}


def read_settings(model: type[S], given: Mapping[str, Any], place: str = "config") -> S:
    try:
        return model.model_validate({key: value for key, value in given.items() if value not in (None, "")})
    except ValidationError as error:
        faults = {fault["loc"]: _rule(model, fault) for fault in error.errors()}
        raise SettingsError(" ".join(f"`{dotted((place, *at))}` {rule}" for at, rule in faults.items())) from None


def _rule(model: type[BaseModel], fault: Mapping[str, Any]) -> str:
    if fault["type"] != "extra_forbidden":
        return _RULES.get(fault["type"]) or f"{cause_of(fault).removeprefix('Input ')}."
    known = list(model.model_fields) if len(fault["loc"]) == 1 else []
    return f"is not known. {suggest(str(fault['loc'][-1]), known, 'Remove it.')}"
