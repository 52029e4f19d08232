"""Writing values as YAML. Text is written so that every YAML reader, of version 1.1 or 1.2, takes it for text."""

import json
import re
from typing import Any

import yaml

from pilotage import kyaml
from pilotage.project.editing.errors import EditError
from pilotage.project.editing.spans import Span
from pilotage.project.scalars import Plain, typed

_BARE = re.compile(r"(\./|[A-Za-z_])[A-Za-z0-9_./-]*")
_WORD = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_./+@:-]*[A-Za-z0-9_./+@-])?")
_UNWRITABLE = re.compile(r"[\x00\ud800-\udfff]")
# JSON leaves these bare in a string, where YAML forbids them or takes them for line breaks.
_NEEDS_ESCAPE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def inline(value: Any, quote: str = "") -> str:
    """Write a value on one line. `quote` is the mark to keep around text, if it can be kept."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, Plain) and not isinstance(typed(value), str):
        return str(value)
    if _UNWRITABLE.search(value):
        raise EditError("The text holds a NUL or a broken character. Remove it.")
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if quote != '"' and _BARE.fullmatch(value) and isinstance(kyaml.plain(value), str):
        return value
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def in_place_of(old: Span, value: Any) -> str:
    """Write a value as the scalar that it replaces is written, unless a reader would then take it for another."""
    if isinstance(value, str) and not old.style and _WORD.fullmatch(value):
        was_text = isinstance(kyaml.plain(old.text), str)
        spelt = (
            each if was_text or not isinstance(each, int | float) else json.dumps(each) for each in _readings(value)
        )
        if all(each == value for each in spelt):
            return value
    return inline(value, old.style)


def _readings(word: str) -> tuple[object, ...]:
    try:
        return kyaml.plain(word), typed(Plain(word)), yaml.safe_load(word)
    except ValueError:  # It looks like a date, and is none.
        return (None,)


def is_block(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def block(value: Any, indent: int = 0) -> list[str]:
    """Write a value as indented lines."""
    lines = []
    if not is_block(value):
        lines.append(inline(value))
    elif isinstance(value, list):
        for item in value:
            first, *rest = block(item, 2)
            lines += [f"- {first.lstrip()}", *rest]
    else:
        for key, item in value.items():
            lines += [f"{inline(key)}:", *block(item, 2)] if is_block(item) else [f"{inline(key)}: {inline(item)}"]
    return [" " * indent + line for line in lines]
