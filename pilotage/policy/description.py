"""A module as plain data. Pages and assets are made from this, so that the server never loads a module's code."""

from datetime import datetime, timedelta
from typing import Any, Self

from pydantic import BaseModel

from pilotage.policy.capability import Action
from pilotage.policy.matching import Filters
from pilotage.policy.module import Module
from pilotage.policy.settings import OnError


class _Described(BaseModel, frozen=True, from_attributes=True):
    pass


class BindingDescription(_Described, frozen=True):
    name: str
    action: Action
    filters: Filters


class ScheduleDescription(_Described, frozen=True):
    name: str
    interval: timedelta | None
    cron: str
    timezone: str
    start: datetime | None
    completions: int | None


class CapabilityDescription(_Described, frozen=True):
    name: str
    description: str
    namespaces: tuple[str, ...]
    bindings: tuple[BindingDescription, ...]
    schedules: tuple[ScheduleDescription, ...]


class SettingsDescription(_Described, frozen=True):
    on_error: OnError
    ignored_namespaces: tuple[str, ...]
    ignored_labels: dict[str, str | None]
    timeout: float
    rbac: tuple[dict[str, Any], ...]
    env: dict[str, str]


class Description(_Described, frozen=True):
    name: str
    settings: SettingsDescription
    capabilities: tuple[CapabilityDescription, ...]

    @classmethod
    def of(cls, module: Module) -> Self:
        return cls.model_validate(module)
