"""A module's bindings as the API server knows them: by resource, where a module names kinds."""

import re
from typing import NamedTuple

from pilotage.policy.capability import Action
from pilotage.policy.description import BindingDescription, CapabilityDescription, Description
from pilotage.policy.kinds import PolicyError

# Kinds that only a subresource carries, which has the group and version of its parent.
_PARENT_GROUPS = {"*/scale": "*", "pods/eviction": ""}


class Bound(NamedTuple):
    capability: CapabilityDescription
    binding: BindingDescription
    group: str
    version: str
    resource: str

    def __str__(self) -> str:
        return f"{self.capability.name}/{self.binding.name}"


def bound_to(description: Description, *actions: Action) -> list[Bound]:
    return [
        _bound(capability, binding)
        for capability in description.capabilities
        for binding in capability.bindings
        if binding.action in actions
    ]


def has_schedules(description: Description) -> bool:
    return any(each.schedules for each in description.capabilities)


def needs_watcher(description: Description) -> bool:
    return has_schedules(description) or bool(bound_to(description, "watch", "reconcile", "finalize"))


def _bound(capability: CapabilityDescription, binding: BindingDescription) -> Bound:
    kind = binding.filters.kind
    if kind.plural in _PARENT_GROUPS:
        return Bound(capability, binding, _PARENT_GROUPS[kind.plural], "", kind.plural)
    if not re.fullmatch(r"[a-z][-a-z0-9]*", kind.plural):
        raise PolicyError(
            f"{capability.name}/{binding.name} needs the plural of {kind}, in lower case, as `kubectl api-resources` "
            f'lists it. Write `when("{kind.name}", group="{kind.group}", plural="...")`.'
        )
    return Bound(capability, binding, kind.group, kind.version, kind.plural)
