"""YAML 1.2 text to plain data that remembers its lines.

Scalars stay text, and empty values are left out. No message quotes the file, which may hold a secret.
"""

from typing import Any

import yaml

from pilotage.project.places import Fields, Items, Place
from pilotage.project.problems import Report
from pilotage.project.scalars import NULLS, Plain
from pilotage.sources import limits
from pilotage.yaml_events import EventReader, YamlError, line_of

_CORE_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {None, *(_CORE_TAG + name for name in ("bool", "float", "int", "map", "null", "seq"))}
_KNOWN_TAGS = _TYPED_TAGS | {"!", _CORE_TAG + "str"}
# Text copied from a web page has these where it seems to have spaces.
_NO_BREAK_SPACE = "\u00a0"
_HAS_NO_BREAK_SPACE = "this line has a no-break space, which YAML takes for a letter. Type a plain space in its place."


def read_documents(file: str, content: bytes, report: Report) -> list[Place] | None:
    """Return the documents that are not empty, or None for a file that cannot be read to its end."""
    if len(content) > limits.MAX_DOCUMENT_BYTES:
        limit = limits.size(limits.MAX_DOCUMENT_BYTES)
        report.add(Place(file).error(f"This file is larger than {limit}. Make it smaller."))
        return None
    try:
        return [Place(file, line, value) for line, value in _Reader(file, content, report).documents()]
    except YamlError as error:
        report.add(Place(file, error.line).error(error.problem[0].upper() + error.problem[1:]))
        return None


class _Reader(EventReader):
    """A fault that leaves the rest of the file readable goes into the report. Any other is raised."""

    max_depth = limits.MAX_YAML_DEPTH

    def __init__(self, file: str, content: bytes, report: Report) -> None:
        super().__init__(content)
        self._file = file
        self._report = report

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> YamlError:
        lines = self._data.splitlines()
        # An open quote or a key with no colon is noticed only later, so the place to look is where it began.
        began_earlier = error.context in ("while scanning a quoted scalar", "while scanning a simple key")
        mark = error.context_mark if began_earlier else error.problem_mark
        line = max(1, min(mark.line + 1 if mark else 1, len(lines)))
        if lines and lines[line - 1].lstrip(b" ").startswith(b"\t"):
            return YamlError("this line is indented with a tab, which YAML does not allow. Use spaces.", line)
        for suspect in (line - 1, line):
            if 0 < suspect <= len(lines) and _NO_BREAK_SPACE.encode() in lines[suspect - 1]:
                return YamlError(_HAS_NO_BREAK_SPACE, suspect)
        advice = "Check the indentation, quotes and brackets on and above this line."
        return YamlError(f"this is not valid YAML ({error.problem}). {advice}", line)

    def _complain(self, event: Any, message: str) -> None:
        self._report.add(Place(self._file, line_of(event)).error(message))

    def _check_tag(self, event: Any) -> None:
        if event.tag not in _KNOWN_TAGS:
            self._complain(event, "YAML reads text that starts with ! as a tag. Put the value in quotes.")

    def _scalar(self, event: Any) -> str | None:
        self._check_tag(event)
        text: str = event.value
        if "\0" in text:
            self._complain(event, "This text holds a NUL character. Remove it.")
        if event.style or event.tag not in _TYPED_TAGS:
            return text
        return None if text in NULLS else Plain(text)

    def _list(self, start: Any, depth: int) -> Items:
        self._check_tag(start)
        items = Items()
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            if (value := self._value(event, depth)) is not None:
                items.append(value)
                items.lines.append(line_of(event))
                items.damaged |= getattr(value, "damaged", False)
        return items

    def _mapping(self, start: Any, depth: int) -> Fields:
        self._check_tag(start)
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
                raise YamlError(_HAS_NO_BREAK_SPACE, line_of(event))
            elif start.flow_style and value is None and ":" in key:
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
        fields.lines[key] = line_of(event)
        if value is not None:
            fields[key] = value
            fields.damaged |= getattr(value, "damaged", False)

    def _merge_sources(self, event: Any, value: Any) -> list[Fields]:
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, Fields) for source in sources):
            raise YamlError("`<<` takes a map or a list of maps. Point it at one.", line_of(event))
        return sources


def _merge(fields: Fields, source: Fields) -> None:
    fields.damaged |= source.damaged
    for key, line in source.lines.items():
        if key not in fields.lines:
            fields.lines[key] = line
            if key in source:
                fields[key] = source[key]
