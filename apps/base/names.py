"""Names given in Pilotage follow the rule for names in project files, as both become a segment of a URL."""

from apps.base.errors import ActionError
from pilotage.project.schema.base import NAME


def require_name(kind: str, name: str) -> None:
    if not NAME.accepts(name):
        raise ActionError(f"The {kind} needs {NAME.rule}.", code="invalid_name")
