"""Where things are in a file, and which parts of it could not be read.

A part that is not valid is cut out of the data, so that the rest can still be checked. Each cut is remembered:
a check that finds something missing says nothing when a cut may be the reason.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pilotage.project.problems import Problem

T = TypeVar("T")


class Fields(dict[str, Any]):
    """A YAML mapping. `lines` has the line of every key, also of those whose value is empty or was cut."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.cut: set[str] = set()
        self.damaged = False


class Items(list[Any]):
    """A YAML list, with the line of each item."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        self.lost_items = False
        self.damaged = False


@dataclass(frozen=True)
class Place:
    """A position in a document. One that the document lacks has the line of its nearest ancestor."""

    file: str
    line: int = 1
    data: Any = field(default=None, repr=False, compare=False)
    was_cut: bool = False

    def at(self, *path: str | int) -> "Place":
        line, data, was_cut = self.line, self.data, self.was_cut
        for step in path:
            if isinstance(data, Fields) and isinstance(step, str):
                was_cut = was_cut or step in data.cut
                line, data = data.lines.get(step, line), data.get(step)
            elif isinstance(data, Items) and isinstance(step, int) and step < len(data):
                line, data = data.lines[step], data[step]
            else:
                data = None
        return Place(self.file, line, data, was_cut)

    def each(self, items: Sequence[T]) -> list[tuple[T, "Place"]]:
        """Pair the models made from the list at this place with their own places."""
        return [(item, self.at(index)) for index, item in enumerate(items)]

    @property
    def damaged(self) -> bool:
        """Whether this part, or anything in it, was cut."""
        return self.was_cut or (isinstance(self.data, Fields | Items) and self.data.damaged)

    @property
    def lost_items(self) -> bool:
        """Whether this list, or a whole item of it, was cut."""
        return self.was_cut or (isinstance(self.data, Items) and self.data.lost_items)

    def error(self, message: str) -> Problem:
        return Problem("error", self.file, self.line, message)

    def warning(self, message: str) -> Problem:
        return Problem("warning", self.file, self.line, message)
