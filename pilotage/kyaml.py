"""YAML as kubectl reads and writes it, which stock PyYAML does not. No error quotes the text: it may be a Secret."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

import yaml

from pilotage.yaml_events import Document, EventReader, YamlError, line_of

__all__ = ["Document", "Scalar", "YamlError", "as_typed", "documents", "dump", "dump_all", "load_all", "plain"]

Scalar = str | int | float | bool | None

_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_TAG + name for name in ("bool", "float", "int", "null")}
_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"], True),
    **dict.fromkeys(["n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"], False),
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9][0-9]*)")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_JSON = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_DATE = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}\b")
_RARE_BREAK = re.compile(r"[\x85\u2028\u2029]")
_MAX_SLOW_DUMP = 200_000
_MERGE = object()
# What pasted text often holds, and the parser's own message does not name.
_NEXT_STEPS = (
    (rb"^ *\t", "Indent with spaces, not tabs."),
    (rb"\xc2\xa0", "Replace the no-break spaces on and above this line with ordinary ones."),
    (rb"^```", "Remove the Markdown fence."),
    (rb"[\[{,:] *\$\{.*\} *[\]},]", "Inside [ ] or { }, put a ${variable} in quotes."),
    (rb"", "Check the indentation and quotes on and above this line."),
)


class Unquoted(str):
    """The text of a number or a boolean as it was typed, which is dumped without quotes again."""


def plain(text: str) -> Scalar:
    """Return the value of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or text.startswith("._"):
        return text
    digits = text.replace("_", "")
    if len(digits) < 70 and _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if _OCTAL.fullmatch(digits) else 0)
        if -(2**63) <= integer < 2**63:
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def as_typed(text: str) -> Scalar:
    """Return an unquoted scalar with its spelling kept, for YAML that another program will give types to."""
    value = plain(text)
    return value if value is None or value is text else Unquoted(text)


def load_all(source: str | bytes, *, last_key_wins: bool = False) -> list[Any]:
    """Return the documents of a stream as JSON values, leaving out empty ones. Helm lets a key be repeated."""
    return [document.value for document in _Reader(source, plain, last_key_wins).documents()]


def documents(source: str | bytes, read_plain: Callable[[str], Scalar] = plain) -> list[Document]:
    """Return the documents that are not empty, each with its first line. `read_plain` types unquoted values."""
    return list(_Reader(source, read_plain).documents())


class _Reader(EventReader):
    max_depth = 100

    def __init__(self, source: str | bytes, read_plain: Callable[[str], Scalar], last_key_wins: bool = False) -> None:
        super().__init__(source.encode(errors="surrogatepass") if isinstance(source, str) else source)
        self._read_plain, self._last_key_wins = read_plain, last_key_wins

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> YamlError:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        nearby = b"\n".join(text[:200] for text in self._data.splitlines()[max(line - 2, 0) : line])
        step = next(step for pattern, step in _NEXT_STEPS if re.search(pattern, nearby, re.MULTILINE))
        return YamlError(f"this is not valid YAML ({error.problem}). {step}", line)

    def _scalar(self, event: Any) -> Scalar:
        text: str = event.value
        if event.tag not in _TYPED_TAGS and (event.style or event.tag):
            return text
        if "." in text[:2] and _NOT_JSON.fullmatch(text):
            raise YamlError("infinity and NaN have no JSON form. Put the value in quotes.", line_of(event))
        return self._read_plain(text)

    def _list(self, start: Any, depth: int) -> list[Any]:
        items = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _mapping(self, start: Any, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._key(event, depth)
            value = self._value(self._next(), depth)
            if key is _MERGE:
                sources = value if isinstance(value, list) else [value]
                if not all(isinstance(source, dict) for source in sources):
                    raise YamlError("`<<` takes a map or a list of maps. Point it at one.", line_of(event))
                for source in reversed(sources):
                    merged.update(source)
            elif key in own and not self._last_key_wins:
                raise YamlError("this key is already in the same map. Remove one of the two.", line_of(event))
            else:
                own[key] = value
        return merged | own if merged else own

    def _key(self, event: Any, depth: int) -> Any:
        key = self._value(event, depth)
        if isinstance(key, str):
            return _MERGE if key == "<<" and not getattr(event, "style", None) else str(key)
        if key is None or isinstance(key, list | dict):
            problem = "a key must be text. Put it in quotes, as also any value that starts with {{."
            raise YamlError(problem, line_of(event))
        return str(key).lower()


def _represent_text(dumper: Any, text: str) -> Any:
    # PyYAML quotes what it would itself misread. Go also misreads `y`, `1e3`, `089` and `2024-1-1`.
    style = "|" if "\n" in text else None if plain(text) is text and not _DATE.match(text) else '"'
    return dumper.represent_scalar(_TAG + "str", text, '"' if _RARE_BREAK.search(text) else style)


def _represent_unquoted(dumper: Any, text: Unquoted) -> Any:
    # A scalar is written bare when its tag is the one that PyYAML would give it.
    return dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, text, (True, False)), str(text))


class _Representer(yaml.representer.SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Representer.add_representer(str, _represent_text)
_Representer.add_representer(Unquoted, _represent_unquoted)


class _FastDumper(_Representer, yaml.CSafeDumper):
    pass


class _BlockDumper(_Representer, yaml.SafeDumper):
    """Slower, but keeps a block that has a tab, an emoji or a space at a line's end, which libyaml puts on one line."""

    def analyze_scalar(self, scalar: str) -> Any:
        analysis = super().analyze_scalar(scalar)
        analysis.allow_block |= not scalar.startswith("\t") and re.sub("[\n\t]", "", scalar).isprintable()
        return analysis


def dump_all(values: Iterable[Any]) -> str:
    """Return a stream with sorted keys, text of several lines as literal blocks, and no line folded."""
    return yaml.dump_all(values, Dumper=_FastDumper, allow_unicode=True, width=-1)


def dump(value: Any) -> str:
    """Return one document, for a diff: this tries harder than dump_all to keep each line of a text on its own."""
    text = dump_all([value])
    if "\\n" in text and len(text) < _MAX_SLOW_DUMP:
        return yaml.dump(value, Dumper=_BlockDumper, allow_unicode=True, width=math.inf)
    return text
