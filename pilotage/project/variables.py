"""A template's variables, as a form for a new instance needs them."""

from dataclasses import dataclass

from pilotage.project.declarations import is_required
from pilotage.project.model import Template
from pilotage.project.schema.substitutions import AsType


@dataclass(frozen=True)
class Variable:
    """A sensitive variable's `default` is None, so that a form cannot show it."""

    name: str
    default: str | None
    type: str
    as_type: AsType | None
    required: bool
    sensitive: bool


def template_variables(template: Template) -> list[Variable]:
    """Return each variable once, in the order declared. Where defaults differ, the first is given."""
    enabled = {each.name for each in template.kustomizations if each.enabled}
    required = {value.name for name in enabled for value in template.declared[name].values() if is_required(value)}
    return [
        Variable(
            name=value.name,
            default=None if value.is_secret else value.text,
            type=value.type,
            as_type=value.as_type,
            required=value.name in required,
            sensitive=value.is_secret,
        )
        for value in template.variables.values()
    ]
