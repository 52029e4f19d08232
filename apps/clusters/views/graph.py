"""Where the boxes and arrows of a cluster's dependency graph go: left to right, in the order of an apply."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from apps.clusters.models import Instance

BOX_WIDTH, BOX_HEIGHT = 192, 48
COLUMN, ROW = BOX_WIDTH + 44, BOX_HEIGHT + 20
BORDER = 1


@dataclass(frozen=True)
class Box:
    instance: Instance
    x: int
    y: int
    width: int = BOX_WIDTH
    height: int = BOX_HEIGHT


@dataclass(frozen=True)
class Graph:
    boxes: list[Box]
    arrows: list[str]
    width: int
    height: int


def dependency_graph(instances: Sequence[Instance]) -> Graph | None:
    """`instances` come dependencies first. Those with no arrow to or from them are left out."""
    names = {instance.name for instance in instances}
    pairs = [(needed, each.name) for each in instances for needed in each.depends_on if needed in names]
    if not pairs:
        return None
    linked = {name for pair in pairs for name in pair}

    boxes: dict[str, Box] = {}
    taken: dict[int, set[int]] = defaultdict(set)
    for instance in instances:
        if instance.name in linked:
            boxes[instance.name] = _place(
                instance, [boxes[name] for name in instance.depends_on if name in boxes], taken
            )
    return Graph(
        boxes=list(boxes.values()),
        arrows=[_arrow(boxes[start], boxes[end]) for start, end in pairs],
        width=max(box.x for box in boxes.values()) + BOX_WIDTH + BORDER,
        height=max(box.y for box in boxes.values()) + ROW,
    )


def _place(instance: Instance, needed: list[Box], taken: dict[int, set[int]]) -> Box:
    """Take the first free row, just right of everything that the instance needs."""
    x = max((box.x + COLUMN for box in needed), default=BORDER)
    y = min((box.y for box in needed), default=BORDER)
    while y in taken[x]:
        y += ROW
    taken[x].add(y)
    return Box(instance, x, y)


def _arrow(start: Box, end: Box) -> str:
    """An SVG path. One that spans columns runs between the rows, so that it passes behind no box."""
    x1, y1, x2, y2 = start.x + BOX_WIDTH, start.y + BOX_HEIGHT // 2, end.x, end.y + BOX_HEIGHT // 2
    gap = COLUMN - BOX_WIDTH
    if x2 - x1 <= gap:
        return f"M{x1} {y1}{_curve(x1, y1, x2, y2)}"
    lane = y1 + (ROW // 2 if y2 >= y1 else -ROW // 2)
    return f"M{x1} {y1}{_curve(x1, y1, x1 + gap, lane)}H{x2 - gap}{_curve(x2 - gap, lane, x2, y2)}"


def _curve(x1: int, y1: int, x2: int, y2: int) -> str:
    middle = (x1 + x2) // 2
    return f"C{middle} {y1} {middle} {y2} {x2} {y2}"
