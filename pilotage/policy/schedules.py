"""When a scheduled callback is due."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from pilotage.policy.kinds import PolicyError


@dataclass(frozen=True)
class Schedule:
    """It has an `interval` or a `cron` expression. What it has run so far is kept under `name`."""

    name: str
    callback: Callable[[], object]
    interval: timedelta | None
    cron: str
    timezone: str
    start: datetime | None
    completions: int | None

    def __post_init__(self) -> None:
        if (self.interval is None) == (not self.cron):
            raise PolicyError(f"The schedule {self.name} needs either `every` or `cron`.")
        if not self.cron and not (isinstance(self.interval, timedelta) and self.interval >= timedelta(seconds=1)):
            raise PolicyError(f"The schedule {self.name} needs `every` as a timedelta of at least a second.")
        if self.start and self.start.tzinfo is None:
            raise PolicyError(f"The start of the schedule {self.name} has no time zone. Give it one, such as UTC.")
        if self.completions is not None and self.completions < 1:
            raise PolicyError(f"The schedule {self.name} needs at least one completion.")
        try:
            if self.cron:
                self._after(datetime.now(UTC))
        except (CronSimError, StopIteration, ZoneInfoNotFoundError, ValueError) as error:
            cause = error.args[0] if error.args else "there is no such date"
            raise PolicyError(f"The schedule {self.name} never comes: {cause}. Correct it.") from None

    def due(self, since: datetime, last: datetime | None, completed: int) -> datetime | None:
        """Return when it runs next, or None once it is finished. `since` is when it was first seen.

        A time in the past means now, so that however many runs were missed, one makes up for them.
        """
        if self.completions is not None and completed >= self.completions:
            return None
        start = self.start or since
        if last is None or last < start:
            return start if self.interval else self._after(max(start, since) - timedelta(seconds=1))
        if self.interval:
            return start + self.interval * ((last - start) // self.interval + 1)
        return self._after(last)

    def _after(self, moment: datetime) -> datetime:
        return next(CronSim(self.cron, moment.astimezone(ZoneInfo(self.timezone)))).astimezone(UTC)
