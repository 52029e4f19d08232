from collections.abc import Iterator
from typing import Any

from django import template

from apps.plans.views.diffs import MAX_LINES, Diff, readable

register = template.Library()


@register.filter
def with_diffs(objects: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], Diff]]:
    """Pair the objects of a chart's preview with their lines. Together they get as many as one change does."""
    room = MAX_LINES
    for each in objects:
        diff = readable(each["diff"], room)
        room -= len(diff.lines)
        yield each, diff
