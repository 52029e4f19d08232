"""The policies that hold for one cluster."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from pilotage.objects import POD, WORKLOADS
from pilotage.policy.capability import Action
from pilotage.policy.description import Description
from pilotage.policy.modes import Mode, Modes
from pilotage.policy.rules import Rule
from pilotage.remote.access import Access

GroupKind = tuple[str, str]


@dataclass(frozen=True)
class Program:
    """A module whose code is text or a file, and is only ever loaded in a child process."""

    description: Description
    code: str | Path = field(repr=False)

    def policy(self, capability: str) -> str:
        return f"{self.description.name}.{capability}"

    def kinds(self, action: Action) -> dict[str, set[GroupKind]]:
        """Return, for each capability with such a binding, the kinds that it reads."""
        bound = {
            each.name: {binding.filters.kind[:2] for binding in each.bindings if binding.action == action}
            for each in self.description.capabilities
        }
        return {name: _with_workloads(kinds) for name, kinds in bound.items() if kinds}


@dataclass(frozen=True)
class Policies:
    """`access` is how registries are asked for signatures."""

    rules: tuple[Rule, ...] = ()
    programs: tuple[Program, ...] = ()
    modes: Modes = field(default_factory=Modes)
    access: Access = field(default_factory=Access, repr=False)

    def is_on(self, policy: str) -> bool:
        return self.modes.of(policy) is not Mode.OFF

    @cached_property
    def kinds(self) -> set[GroupKind]:
        """The kinds of which some policy has anything to say."""
        kinds = {kind for rule in self.rules if self.is_on(rule.name) for kind in rule.targets}
        for program in self.programs:
            for action in ("mutate", "validate"):
                kinds.update(*(own for name, own in program.kinds(action).items() if self.is_on(program.policy(name))))
        return kinds

    def as_if_enforced(self) -> Self:
        off = {name: mode for name, mode in self.modes.by_policy.items() if mode is Mode.OFF}
        return replace(self, modes=Modes(off))


def _with_workloads(kinds: set[GroupKind]) -> set[GroupKind]:
    return kinds | WORKLOADS if POD in kinds else kinds
