"""A unified diff as lines for a page: numbered, and with the part of a line that changed picked out."""

import re
from collections.abc import Iterator
from itertools import groupby, islice, pairwise, takewhile
from typing import NamedTuple

MAX_LINES = 3000

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_WORDS = re.compile(r"\w+|\W")
_KINDS = {"+": "added", "-": "removed", " ": "same"}


class Line(NamedTuple):
    """Its text is `start`, `changed` and `end`, in a row."""

    kind: str
    sign: str = ""
    old: int | None = None
    new: int | None = None
    start: str = ""
    changed: str = ""
    end: str = ""


class Diff(NamedTuple):
    lines: list[Line]
    cut: bool


def readable(unified: str, most: int = MAX_LINES) -> Diff:
    lines = list(islice(_numbered(unified), most + 1))
    runs = [list(run) for _, run in groupby(lines[:most], key=lambda line: line.kind)]
    for removed, added in pairwise(runs):
        if (removed[0].kind, added[0].kind) == ("removed", "added") and len(removed) == len(added):
            for index, (old, new) in enumerate(zip(removed, added, strict=True)):
                removed[index], added[index] = _marked(old, new), _marked(new, old)
    return Diff([line for run in runs for line in run], cut=len(lines) > most)


def _numbered(unified: str) -> Iterator[Line]:
    old = new = 0
    for text in unified.split("\n")[:-1]:
        if hunk := _HUNK.match(text):
            old, new = map(int, hunk.groups())
            if old > 1:
                yield Line("gap", "⋯")
            continue
        sign = text[0]
        yield Line(_KINDS[sign], sign.strip(), None if sign == "+" else old, None if sign == "-" else new, text[1:])
        old += sign != "+"
        new += sign != "-"


def _marked(line: Line, other: Line) -> Line:
    words, others = _WORDS.findall(line.start), _WORDS.findall(other.start)
    first = _shared_start(words, others)
    last = len(words) - _shared_start(words[first:][::-1], others[first:][::-1])
    return line._replace(start="".join(words[:first]), changed="".join(words[first:last]), end="".join(words[last:]))


def _shared_start(words: list[str], others: list[str]) -> int:
    return sum(takewhile(bool, (word == other for word, other in zip(words, others, strict=False))))
