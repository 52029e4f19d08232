"""Cells arranged as the grid shows them: a column for each cluster or, with many, like cells together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from apps.accounts.access import Reach
from apps.clusters.models import Cluster
from apps.versions.models import Cell
from pilotage.wording import listed

MOST_COLUMNS = 4
ROW_KEY = ("instance__cluster__project__name", "instance__name", "name", "follows")

_row_of = attrgetter("cluster.project.name", "instance.name", "name", "follows")
_look_of = attrgetter("running", "wanted", "status", "value", "beyond", "waiting", "message", "pause")


@dataclass(frozen=True)
class Group:
    """Cells that look alike. `ticket` is what a form sends to bump them: the value that was seen, and their ids."""

    cells: list[Cell]
    ticket: str

    @property
    def first(self) -> Cell:
        return self.cells[0]

    @property
    def clusters(self) -> str:
        return listed((cell.cluster.name for cell in self.cells), most=3)


@dataclass(frozen=True)
class Row:
    """With columns, there is a group or None for each."""

    first: Cell
    groups: list[Group | None]
    checked_at: datetime | None

    @property
    def bumps(self) -> int:
        return len(read_tickets([self.ticket]))

    @property
    def ticket(self) -> str:
        return " ".join(group.ticket for group in self.groups if group and group.ticket)


def arrange(keys: Iterable[tuple[str, ...]], cells: Iterable[Cell], operated: Reach) -> tuple[list[Cluster], list[Row]]:
    """Return the columns, which are none if there would be too many, and a row for each key."""
    by_row: dict[tuple[str, ...], list[Cell]] = {key: [] for key in keys}
    for cell in cells:
        by_row.get(_row_of(cell), []).append(cell)
    clusters = sorted({cell.cluster for row in by_row.values() for cell in row}, key=attrgetter("name"))
    columns = clusters if len(clusters) <= MOST_COLUMNS else []
    return columns, [_row(row, columns, operated) for row in by_row.values() if row]


def read_tickets(texts: Iterable[str]) -> dict[int, str]:
    """Return the value to bump to, by cell. What is not a ticket is passed over."""
    parts = (ticket.partition("=") for text in texts for ticket in text.split())
    return {int(pk): value for ids, _, value in parts for pk in ids.split(",") if pk.isdecimal() and len(pk) < 19}


def _row(cells: list[Cell], columns: list[Cluster], operated: Reach) -> Row:
    alike: dict[object, list[Cell]] = defaultdict(list)
    for cell in cells:
        alike[cell.cluster if columns else _look_of(cell)].append(cell)
    groups = {key: _group(each, operated) for key, each in alike.items()}
    times = [cell.checked_at for cell in cells]
    oldest = None if None in times else min(filter(None, times))
    return Row(cells[0], [groups.get(key) for key in columns or groups], oldest)


def _group(cells: list[Cell], operated: Reach) -> Group:
    ids = ",".join(str(cell.pk) for cell in cells if cell.value and operated.covers(cell.place))
    return Group(cells, f"{ids}={cells[0].value}" if ids else "")
