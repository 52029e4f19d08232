"""What a policy's finding does, and the objects that are excused from it. Plans and admission share both."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

# What a workload's controllers make for it, each under the workload's name and a dash.
OFFSPRING = {
    "CronJob": ("Job", "Pod"),
    "DaemonSet": ("Pod",),
    "Deployment": ("ReplicaSet", "Pod"),
    "Job": ("Pod",),
    "ReplicaSet": ("Pod",),
    "ReplicationController": ("Pod",),
    "StatefulSet": ("Pod",),
}


class Mode(enum.StrEnum):
    ENFORCE = "enforce"
    WARN = "warn"
    AUDIT = "audit"
    OFF = "off"


@dataclass(frozen=True)
class Waiver:
    """An exception, as users call it: until it expires, a policy only warns of one object."""

    policy: str
    kind: str
    namespace: str
    name: str
    expires: datetime

    def covers(self, kind: str, namespace: str, name: str) -> bool:
        """A workload's exception covers what is made for it, or its pods would be refused. Expiry is not checked."""
        if namespace != self.namespace:
            return False
        is_offspring = kind in OFFSPRING.get(self.kind, ()) and name.startswith(f"{self.name}-")
        return is_offspring or (kind, name) == (self.kind, self.name)


@dataclass(frozen=True)
class Modes:
    """A policy that is not named is enforced."""

    by_policy: Mapping[str, Mode] = field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()

    def of(self, policy: str) -> Mode:
        return self.by_policy.get(policy, Mode.ENFORCE)

    def waiver(self, policy: str, kind: str, namespace: str, name: str, now: datetime) -> Waiver | None:
        current = (each for each in self.waivers if each.policy == policy and now < each.expires)
        return next((each for each in current if each.covers(kind, namespace, name)), None)

    def as_json(self) -> dict[str, Any]:
        exceptions = [vars(each) | {"expires": each.expires.isoformat()} for each in self.waivers]
        return {"modes": {name: mode.value for name, mode in self.by_policy.items()}, "exceptions": exceptions}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        waivers = (each | {"expires": datetime.fromisoformat(each["expires"])} for each in data.get("exceptions", ()))
        modes = {name: Mode(mode) for name, mode in data.get("modes", {}).items()}
        return cls(modes, tuple(Waiver(**each) for each in waivers))
