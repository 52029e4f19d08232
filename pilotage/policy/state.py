"""What an installed module keeps in its cluster, as a person may see it. A store's values are left there."""

from datetime import datetime

from pydantic import BaseModel

from pilotage.kube.client import KubeClient
from pilotage.policy.description import CapabilityDescription, Description
from pilotage.policy.findings import printable
from pilotage.policy.runtime.cluster import Cluster
from pilotage.policy.runtime.scheduler import Progress
from pilotage.policy.runtime.stores import InSecret
from pilotage.policy.schedules import Schedule
from pilotage.policy.settings import Settings

MOST_KEYS = 100


class ScheduleState(BaseModel):
    """With no `next`, it has finished."""

    name: str
    last: datetime | None
    next: datetime | None
    completed: int


class CapabilityState(BaseModel):
    """`store` has the size in bytes of the first few keys' values."""

    key_count: int
    store: dict[str, int]
    schedules: list[ScheduleState]


def read_state(client: KubeClient, description: Description, namespace: str) -> dict[str, CapabilityState]:
    cluster = Cluster(client, "", namespace)

    def stored(name: str) -> dict[str, str]:
        return dict(InSecret(lambda: cluster, f"{description.name}.{name}", Settings()).read().values)

    records = stored("schedules")
    return {each.name: _state(each, stored(f"{each.name}.store"), records) for each in description.capabilities}


def _state(capability: CapabilityDescription, values: dict[str, str], records: dict[str, str]) -> CapabilityState:
    schedules = []
    for each in capability.schedules:
        if record := records.get(f"{capability.name}/{each.name}"):
            progress = Progress.from_text(record)
            due = Schedule(callback=object, **dict(each)).due(progress.since, progress.last, progress.completed)
            schedules.append(ScheduleState(name=each.name, last=progress.last, next=due, completed=progress.completed))
    sizes = {printable(key): len(values[key].encode()) for key in sorted(values)[:MOST_KEYS]}
    return CapabilityState(key_count=len(values), store=sizes, schedules=schedules)
