"""When a cluster may be changed. All times are on the cluster's own wall clock."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, ConfigDict

from pilotage.errors import PilotageError
from pilotage.project.problems import suggest

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MAX_WINDOWS = MAX_FREEZES = 50
HORIZON = timedelta(days=366)

_zones = cache(available_timezones)


class ScheduleError(PilotageError):
    """A window, a freeze or a time zone makes no sense."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Window(_Frozen):
    """It opens on each of `days`. An `end` that is not after `start` is on the next day."""

    days: tuple[str, ...]
    start: time
    end: time

    def __str__(self) -> str:
        days = ", ".join(day.title() for day in DAYS if day in self.days)
        return f"{days} {self.start:%H:%M}–{self.end:%H:%M}".strip()

    def around(self, moment: datetime) -> Iterator[tuple[datetime, datetime]]:
        """Yield its openings and closings, from the day before a moment to a week after."""
        for day in (moment.date() + timedelta(days=offset) for offset in range(-1, 8)):
            if DAYS[day.weekday()] in self.days:
                last = day + timedelta(days=self.end <= self.start)
                yield datetime.combine(day, self.start), datetime.combine(last, self.end)


class Freeze(_Frozen):
    start: datetime
    end: datetime
    reason: str

    def __str__(self) -> str:
        return f"{self.reason}, from {_written(self.start)} to {_written(self.end)}"


class Closure(NamedTuple):
    cause: str
    opens_at: datetime | None


class Schedule(_Frozen):
    """With no windows, any time outside the freezes will do."""

    windows: tuple[Window, ...] = ()
    freezes: tuple[Freeze, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.windows or self.freezes)

    def check(self, now: datetime) -> None:
        for window in self.windows:
            if not window.days:
                raise ScheduleError(f"The window {window} never opens, as it has no days. Choose at least one.")
            if window.start == window.end != time():
                raise ScheduleError(
                    f"The window {window} never opens, as it ends when it starts. For whole days, give 00:00 to 00:00."
                )
        for freeze in self.freezes:
            if freeze.end <= freeze.start:
                raise ScheduleError(f"The freeze {freeze} does not end after it starts. Correct one of the times.")
        if self._opening(now.astimezone(UTC).replace(tzinfo=None)) is None:
            raise ScheduleError("Nothing would open for over a year, as freezes cover every window. Shorten a freeze.")

    def closure(self, now: datetime, zone: ZoneInfo) -> Closure | None:
        """Return why nothing may start now, and when something next may."""
        local = now.astimezone(zone).replace(tzinfo=None)
        if (opening := self._opening(local)) == local:
            return None
        freeze = self._freeze_at(local)
        cause = f"frozen ({freeze.reason})" if freeze else "outside its deploy windows"
        if opening is None:
            return Closure(f"{cause}, for over a year", None)
        return Closure(f"{cause} until {opening:%a} {_written(opening)} ({zone})", opening.replace(tzinfo=zone))

    def _freeze_at(self, moment: datetime) -> Freeze | None:
        return next((each for each in self.freezes if each.start <= moment < each.end), None)

    def _opening(self, start: datetime) -> datetime | None:
        moment = start
        while moment - start <= HORIZON:
            if freeze := self._freeze_at(moment):
                moment = freeze.end
                continue
            spans = (span for window in self.windows for span in window.around(moment))
            opening = min((max(opens, moment) for opens, closes in spans if closes > moment), default=moment)
            if opening == moment:
                return moment
            moment = opening
        return None


def zone_named(name: str) -> ZoneInfo:
    """No name means UTC."""
    if name and name not in _zones():
        advice = suggest(name, _zones(), "Give one such as Europe/Paris.")
        raise ScheduleError(f"There is no time zone '{name}'. {advice}")
    return ZoneInfo(name or "UTC")


def _written(moment: datetime) -> str:
    return moment.isoformat(" ", "minutes")
