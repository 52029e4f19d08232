"""YAML 1.2 text to plain data that remembers its lines.

The data is built from libyaml's events, not by its recursive composer, so that a limit is met before the work is done.
Scalars stay text, and empty values are left out. No message quotes the file, which may hold a secret.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from pilotage.project.places import Fields, Items, Place
from pilotage.project.problems import Report
from pilotage.project.scalars import NULLS, Plain
from pilotage.sources import limits

_CORE_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", _CORE_TAG + "str"}
_KNOWN_TAGS = _TEXT_TAGS | {_CORE_TAG + name for name in ("bool", "float", "int", "map", "null", "seq")}
_SMALLEST_VALUE = 10
# Text copied from a web page has these where it seems to have spaces.
_NO_BREAK_SPACE = "\u00a0"
_HAS_NO_BREAK_SPACE = "This line has a no-break space, which YAML takes for a letter. Type a plain space in its place."
_TOO_DEEP = f"This is nested more than {limits.MAX_YAML_DEPTH} levels deep. Flatten it."


class _UnreadableError(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.line = line
        self.message = message


def read_documents(file: str, content: bytes, report: Report) -> list[Place] | None:
    """Return the documents that are not empty, or None for a file that cannot be read to its end."""
    if len(content) > limits.MAX_DOCUMENT_BYTES:
        line, message = 1, f"This file is larger than {limits.size(limits.MAX_DOCUMENT_BYTES)}. Make it smaller."
    else:
        try:
            return list(_Reader(file, content, report).documents())
        except _UnreadableError as error:
            line, message = error.line, error.message
        except yaml.MarkedYAMLError as error:
            line, message = _syntax_problem(error, content)
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            message = f"This is not UTF-8 text ({error.reason}). Save the file as UTF-8."
    report.add(Place(file, line).error(message))
    return None


def _syntax_problem(error: yaml.MarkedYAMLError, content: bytes) -> tuple[int, str]:
    lines = content.splitlines()
    # An open quote or a key with no colon is noticed only later, so the place to look is where it began.
    began_earlier = error.context in ("while scanning a quoted scalar", "while scanning a simple key")
    mark = error.context_mark if began_earlier else error.problem_mark
    line = max(1, min(mark.line + 1 if mark else 1, len(lines)))
    if lines and lines[line - 1].lstrip(b" ").startswith(b"\t"):
        return line, "This line is indented with a tab, which YAML does not allow. Use spaces."
    for suspect in (line - 1, line):
        if 0 < suspect <= len(lines) and _NO_BREAK_SPACE.encode() in lines[suspect - 1]:
            return suspect, _HAS_NO_BREAK_SPACE
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, so it may meet its own, higher limit first.
        return line, _TOO_DEEP
    advice = "Check the indentation, quotes and brackets on and above this line."
    return line, f"This is not valid YAML ({error.problem}). {advice}"


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


class _Reader:
    def __init__(self, file: str, content: bytes, report: Report) -> None:
        self._file = file
        self._report = report
        self._next: Callable[[], Any] = yaml.CSafeLoader(content).get_event
        self._anchors: dict[str, _Anchored] = {}
        self._aliased = 0

    def documents(self) -> Iterator[Place]:
        while (event := self._next()) is not None:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                yield Place(self._file, _line(event), value)

    def _complain(self, event: Any, message: str) -> None:
        self._report.add(Place(self._file, _line(event)).error(message))

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        known_tag = event.tag is None or event.tag in _KNOWN_TAGS
        if not known_tag:
            self._complain(event, "YAML reads text that starts with ! as a tag. Put the value in quotes.")
        value: Any
        if kind is yaml.ScalarEvent:
            is_text = event.style or event.tag in _TEXT_TAGS or not known_tag
            value = event.value if is_text else None if event.value in NULLS else Plain(event.value)
            if "\0" in event.value:
                self._complain(event, "This text holds a NUL character. Remove it.")
        elif depth >= limits.MAX_YAML_DEPTH:
            raise _UnreadableError(_line(event), _TOO_DEEP)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(depth + 1, bool(event.flow_style))
        else:
            value = self._list(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, *_measure(value))
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            message = "This alias has no finished anchor above it. Add one, or put text that starts with * in quotes."
            raise _UnreadableError(_line(event), message)
        if depth + anchored.height > limits.MAX_YAML_DEPTH:
            raise _UnreadableError(_line(event), _TOO_DEEP)
        self._aliased += anchored.size
        if self._aliased > limits.MAX_ALIASED_CHARACTERS:
            message = f"Aliases add more than {limits.MAX_ALIASED_CHARACTERS:,} characters to this file. Use fewer."
            raise _UnreadableError(_line(event), message)
        return _copy(anchored.value)

    def _list(self, depth: int) -> Items:
        items = Items()
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            if (value := self._value(event, depth)) is not None:
                items.append(value)
                items.lines.append(_line(event))
                items.damaged |= getattr(value, "damaged", False)
        return items

    def _mapping(self, depth: int, in_braces: bool) -> Fields:
        fields = Fields()
        merged: list[Fields] = []
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._value(event, depth)
            value = self._value(self._next(), depth)
            if not isinstance(key, str):
                self._complain(event, "A key must be text. Put it in quotes, as also a value that starts with {{.")
                fields.damaged = True
            elif key == "<<" and isinstance(key, Plain):
                merged += self._merge_sources(event, value)
            elif _NO_BREAK_SPACE in key and isinstance(key, Plain):
                raise _UnreadableError(_line(event), _HAS_NO_BREAK_SPACE)
            elif in_braces and value is None and ":" in key:
                self._complain(event, "A key here runs into its value. Put a space after the colon.")
                fields.damaged = True
            else:
                self._put(fields, str(key), value, event)
        for source in merged:
            _merge(fields, source)
        return fields

    def _put(self, fields: Fields, key: str, value: Any, event: Any) -> None:
        if key in fields.lines:
            self._complain(event, f"The key '{key}' is repeated; it is also on line {fields.lines[key]}. Keep one.")
            fields.cut.add(key)
            fields.damaged = True
            return
        fields.lines[key] = _line(event)
        if value is not None:
            fields[key] = value
            fields.damaged |= getattr(value, "damaged", False)

    def _merge_sources(self, event: Any, value: Any) -> list[Fields]:
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, Fields) for source in sources):
            raise _UnreadableError(_line(event), "`<<` takes a map or a list of maps. Point it at one.")
        return sources


def _merge(fields: Fields, source: Fields) -> None:
    fields.damaged |= source.damaged
    for key, line in source.lines.items():
        if key not in fields.lines:
            fields.lines[key] = line
            if key in source:
                fields[key] = source[key]


def _copy(value: Any) -> Any:
    """Aliases are copies, so that cutting a part out of one leaves the others whole."""
    return copy.deepcopy(value) if isinstance(value, Fields | Items) else value


def _measure(value: Any) -> tuple[int, int]:
    """Return a value's size in characters, and how many levels of nesting it has."""
    if not isinstance(value, Fields | Items):
        return max(_SMALLEST_VALUE, len(value or "")), 0
    parts = [_measure(part) for part in ([*value.lines, *value.values()] if isinstance(value, Fields) else value)]
    return _SMALLEST_VALUE + sum(size for size, _ in parts), 1 + max((height for _, height in parts), default=0)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
