"""Running a schedule. Its progress is in the cluster, so a restart neither repeats nor forgets it."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self, TypeVar

import orjson

from pilotage.errors import PilotageError
from pilotage.policy.runtime.callbacks import call
from pilotage.policy.schedules import Schedule
from pilotage.policy.store import Store

log = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_SECONDS = 5
# A long wait is cut into these, as the clock may be set or the machine suspended.
LONGEST_WAIT_SECONDS = 60


@dataclass
class Progress:
    since: datetime
    last: datetime | None = None
    completed: int = 0

    def as_text(self) -> str:
        return orjson.dumps(self).decode()

    @classmethod
    def from_text(cls, text: str) -> Self:
        data = orjson.loads(text)
        last = data["last"] and datetime.fromisoformat(data["last"])
        return cls(datetime.fromisoformat(data["since"]), last, data["completed"])


def run_schedule(capability: str, schedule: Schedule, records: Store, stopping: threading.Event) -> None:
    """Runs never overlap. One that raises waits for the next time, and is no completion."""
    key = f"{capability}/{schedule.name}"

    def save(progress: Progress) -> None:
        _persistently(lambda: records.update({key: progress.as_text()}), stopping)

    first = Progress(since=datetime.now(UTC)).as_text()
    if (stored := _persistently(lambda: records.setdefault(key, first), stopping)) is None:
        return
    progress = Progress.from_text(stored)
    while (due := schedule.due(progress.since, progress.last, progress.completed)) and not stopping.is_set():
        if (left := (due - datetime.now(UTC)).total_seconds()) > 0:
            stopping.wait(min(left, LONGEST_WAIT_SECONDS))
            continue
        progress.completed += call(capability, schedule.name, "schedule", schedule.callback) == "done"
        progress.last = datetime.now(UTC)
        save(progress)


def _persistently(attempt: Callable[[], T], stopping: threading.Event) -> T | None:
    while True:
        try:
            return attempt()
        except PilotageError as error:
            log.warning("Cannot keep the progress of a schedule, and will try again. %s", error)
            if stopping.wait(RETRY_SECONDS):
                return None
