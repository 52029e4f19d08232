"""Where each node of a YAML document lies in its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import yaml

from pilotage.project.scalars import NULLS, Plain

LINE_BREAK = re.compile(r"\r\n|[\r\n\x85\u2028\u2029]")

_UP_TO_DASH = re.compile(r"(?:\s|#[^\r\n]*|[&!]\S+)*+")


class Entry(NamedTuple):
    """A key and its value, or an item of a list. It starts at the key or the dash."""

    start: int
    key: "Span | None"
    value: "Span"

    @property
    def is_merge(self) -> bool:
        return self.key is not None and self.key.text == "<<" and not self.key.style


@dataclass(eq=False)
class Span:
    """`style` is a scalar's quote or block mark. `target` is what an alias stands for."""

    kind: Literal["scalar", "map", "list", "alias"]
    start: int
    end: int
    text: str = ""
    style: str = ""
    flow: bool = False
    entries: list[Entry] = field(default_factory=list)
    target: "Span | None" = None

    @property
    def data(self) -> Any:
        """The value, with aliases and merge keys expanded and empty items left out, as the loader sees it."""
        if self.target:
            return self.target.data
        if self.kind == "scalar":
            return self.text if self.style else None if self.text in NULLS else Plain(self.text)
        if self.kind == "list":
            return [item for entry in self.entries if (item := entry.value.data) is not None]
        own = {entry.key.data: entry.value.data for entry in self.entries if entry.key and not entry.is_merge}
        for merged in (entry.value.data for entry in self.entries if entry.is_merge):
            for source in merged if isinstance(merged, list) else [merged]:
                own |= {key: value for key, value in source.items() if key not in own}
        return own

    def entry(self, step: str | int) -> Entry | None:
        """Find an item, or a key that is written here and not merged in."""
        if isinstance(step, int):
            return [entry for entry in self.entries if entry.value.data is not None][step]
        return next((each for each in self.entries if each.key and each.key.data == step and not each.is_merge), None)

    def walk(self) -> Iterator["Span"]:
        yield self
        for entry in self.entries:
            if entry.key:
                yield from entry.key.walk()
            yield from entry.value.walk()


def parse(text: str) -> Span:
    """Return the first document that is a map. The loader has read the text, so it is valid and within its limits."""
    return next(span for span in _Parser(text).documents() if span.kind == "map")


def parse_all(text: str) -> list[Span]:
    """Return every document of a text that is known to be valid and within the limits."""
    return list(_Parser(text).documents())


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
        self._line_starts = [0, *(found.end() for found in LINE_BREAK.finditer(text)), len(text)]
        self._anchors: dict[str, Span] = {}

    def documents(self) -> Iterator[Span]:
        return (self._span(event) for event in self._events if isinstance(event, yaml.NodeEvent))

    def _offset(self, mark: Any) -> int:
        return int(self._line_starts[mark.line] + mark.column)

    def _span(self, event: Any) -> Span:
        start, end = self._offset(event.start_mark), self._offset(event.end_mark)
        if isinstance(event, yaml.AliasEvent):
            return Span("alias", start, end, target=self._anchors[str(event.anchor)])
        if isinstance(event, yaml.ScalarEvent):
            span = Span("scalar", start, end, text=event.value, style=event.style or "")
        else:
            span = Span("map" if isinstance(event, yaml.MappingStartEvent) else "list", start, start)
            span.flow = bool(event.flow_style)
            self._fill(span)
        if event.anchor:
            self._anchors[event.anchor] = span
        return span

    def _fill(self, span: Span) -> None:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            first = self._span(event)
            if span.kind == "map":
                entry = Entry(first.start, first, self._span(next(self._events)))
            else:
                dash = None if span.flow else _UP_TO_DASH.match(self._text, span.end)
                entry = Entry(dash.end() if dash else first.start, None, first)
            span.entries.append(entry)
            span.end = entry.value.end
        if span.flow:
            span.end = self._offset(event.end_mark)
