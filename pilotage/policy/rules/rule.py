"""A named rule: the objects that it applies to, and what it asks of them."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pilotage.objects import POD, TEMPLATE_PATHS
from pilotage.policy.kinds import Kind, PolicyError
from pilotage.policy.matching import Filters
from pilotage.policy.rules.checks import Check, Checks
from pilotage.policy.rules.pack import PACK, SIGNED_IMAGES
from pilotage.project.rule_kinds import RuleKind, read_kind
from pilotage.project.schema.policy import MAX_MESSAGE_LENGTH, PACK_TAKES, PolicySpec, Validation

_OF_IMAGES = ("no-latest-tag", "allowed-registries", SIGNED_IMAGES)


class Target(NamedTuple):
    """With `as_pod`, the rule reads the kind's pod template as if it were a Pod."""

    kind: RuleKind
    as_pod: bool
    filters: Filters


@dataclass(frozen=True)
class Rule:
    name: str
    spec: PolicySpec

    @property
    def description(self) -> str:
        entry = PACK.get(self.spec.pack or "")
        return self.spec.description or (entry.description if entry else "")

    @property
    def installable(self) -> bool:
        return self.spec.pack != SIGNED_IMAGES

    @property
    def bindings(self) -> list[str]:
        lines = []
        for kind in self._kinds:
            target = self.targets[kind.key]
            name, comma, rest = str(target.filters).partition(",")
            templates = " and the pod templates of workloads" if kind.key == POD else ""
            lines.append(f"{'The pod template of ' * target.as_pod}{name}{templates}{comma}{rest}")
        return lines

    @cached_property
    def targets(self) -> dict[tuple[str, str], Target]:
        """By group and kind. A workload that is named beside Pod is read as itself, unless the rule reads only Pods."""
        takes = PACK_TAKES.get(self.spec.pack or "")
        reads_only_pods = takes is not None and takes.for_pods
        kinds = {kind: reads_only_pods and kind.key in TEMPLATE_PATHS for kind in self._kinds}
        if any(kind.key == POD for kind in self._kinds):
            for _, name in TEMPLATE_PATHS:
                kinds.setdefault(read_kind(name), True)
        return {kind.key: Target(kind, as_pod, self._filters(kind)) for kind, as_pod in kinds.items()}

    @cached_property
    def body(self) -> Checks:
        if self.spec.pack and self.spec.pack in PACK:
            return PACK[self.spec.pack].build(self.spec.params)
        if not self.spec.validations:
            raise PolicyError(f"{self.name} checks nothing. Give it `validations`, or a rule of the pack.")
        variables = tuple((each.name, each.expression) for each in self.spec.variables)
        return Checks(variables, tuple(_check_of(each) for each in self.spec.validations))

    @cached_property
    def all_hold(self) -> str:
        """Every check in one expression, which is the quickest way to learn that an object passes."""
        return " && ".join(f"({check.expression}\n)" for check in self.body.checks)

    @cached_property
    def words(self) -> set[str]:
        """The names of all the fields whose values it may read, and more."""
        if self.spec.pack:
            return {"image", "reference"} if self.spec.pack in _OF_IMAGES else set()
        expressions = [text for _, text in self.body.variables] + [each.expression for each in self.body.checks]
        return {word for each in expressions for word in re.findall(r"\w+", each) + re.split("['\"]", each)}

    @cached_property
    def reads_old(self) -> bool:
        return "oldObject" in repr(self.body)

    @cached_property
    def other_kind(self) -> str:
        return f"it is not of the kind {' or '.join(self.spec.match.kinds or ('Pod',))}"

    @cached_property
    def _kinds(self) -> list[RuleKind]:
        return list(dict.fromkeys(read_kind(text) for text in self.spec.match.kinds or ("Pod",)))

    def _filters(self, kind: RuleKind) -> Filters:
        match = self.spec.match
        return Filters(
            Kind(kind.group, kind.name, "", kind.namespaced),
            namespaces=match.namespaces,
            excluded_namespaces=match.exclude_namespaces,
            labels=tuple(match.labels.items()),
        )


def _check_of(validation: Validation) -> Check:
    """The API server takes a message of one line only."""
    message = (validation.message or "").strip() or f"This must be true, and is not: {validation.expression}"
    return Check(
        validation.expression, " ".join(message.split())[:MAX_MESSAGE_LENGTH], validation.message_expression or ""
    )
