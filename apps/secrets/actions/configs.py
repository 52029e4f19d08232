"""A connector's settings, whose credentials go in and never come out."""

import re
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel, SecretBytes, SecretStr

from apps.base.errors import ActionError
from apps.secrets.actions.storable import require_storable
from apps.secrets.models import Connector
from pilotage.secrets.connector import CONNECTORS
from pilotage.secrets.masking import MASK
from pilotage.secrets.references import SecretError, parse

_ADDRESS = re.compile("url|endpoint|address|host|server")


def secret_fields(type_name: str) -> set[str]:
    """The settings of a connector type that hold a credential, at any depth."""
    fields = CONNECTORS.named(type_name).settings_model.model_fields
    return {field.alias or name for name, field in fields.items() if _holds_secret(field.annotation, frozenset())}


def shown_config(connector: Connector) -> dict[str, Any]:
    """Without its type's package, nothing says which settings are credentials, so all are masked."""
    try:
        hidden = secret_fields(connector.type)
    except SecretError:
        hidden = set(connector.config)
    return {name: MASK if name in hidden and value else value for name, value in connector.config.items()}


def checked_config(type_name: str, given: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings to store. A credential that is left out or masked is kept, and None removes a setting."""
    kind, hidden = CONNECTORS.named(type_name), secret_fields(type_name)
    if unknown := sorted(name for name in hidden if given.get(name) == MASK and not stored.get(name)):
        raise ActionError(f"{', '.join(unknown)}: that is the mask, and nothing is stored behind it. Give the value.")
    kept = {name: stored[name] for name in hidden if stored.get(name) and given.get(name, MASK) == MASK}
    config = {name: value for name, value in {**given, **kept}.items() if value is not None}
    require_storable(config, "The settings")
    parse(kind.settings_model, config, f"The settings of the {kind.title} connector")
    for name, field in kind.settings_model.model_fields.items():
        if kept and _ADDRESS.search(name) and config.get(name, field.default) != stored.get(name, field.default):
            raise ActionError(
                f"`{name}` has changed, and a stored credential is never sent to a new address. "
                f"Give {', '.join(f'`{each}`' for each in sorted(kept))} again.",
                code="credentials_needed",
            )
    return config


def _holds_secret(annotation: Any, seen: frozenset[type]) -> bool:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        inner = () if annotation in seen else annotation.model_fields.values()
        return any(_holds_secret(field.annotation, seen | {annotation}) for field in inner)
    return annotation in (SecretStr, SecretBytes) or any(_holds_secret(each, seen) for each in get_args(annotation))
