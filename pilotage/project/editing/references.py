"""Finding the variables in plain manifests, and telling them from those of the scripts that the manifests carry.

In a script (text of several lines, or a container's command) a name belongs to the script if it is in capitals or the
script sets it. Any other `${name}` is a variable, and is then one everywhere.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from pilotage.project.exemption import is_exempt

_COMMAND_KEYS = ("command", "args")
# `$${name}` is escaped. A default that holds another reference is matched only as far as its operator.
_REFERENCE = re.compile(
    r"(?<!\$)(?:\$\$)*+\$\{#?(?P<name>[A-Za-z_][A-Za-z0-9_]*+)"
    r"(?:(?P<falls_back>:[-=+?]|=)(?:(?P<default>[^{}]*+)\})?|(?=[}:^,#%/]))"
)
_SET_BY_SCRIPT = re.compile(r"(?m)(?:^|[\s;(&|])(?:(\w++)=|(?:for|const|let|var|local) (\w+)|read ([-\w ]+))")


class References(NamedTuple):
    """`variables` gives each one's default, or None. `has_other_text` is whether `substitute: flux` would do harm."""

    variables: dict[str, str | None]
    has_other_text: bool


def find_references(objects: Iterable[Any], known: Collection[str] = ()) -> References:
    """Names in `known` are variables wherever they appear."""
    texts = [text for obj in objects if not is_exempt(obj) for text in _texts(obj, in_command=False)]
    ours = set(known)
    for text, is_script in texts:
        names = {found["name"] for found in _REFERENCE.finditer(text)}
        if is_script:
            assigned = {name for groups in _SET_BY_SCRIPT.findall(text) for name in " ".join(groups).split()}
            names = {name for name in names if not name.isupper() and name not in assigned}
        ours |= names

    uses: dict[str, list[re.Match[str]]] = {}
    has_other_text = False
    for text, _ in texts:
        references = [found for found in _REFERENCE.finditer(text) if found["name"] in ours]
        has_other_text |= "$$" in text or text.count("${") > len(references)
        for found in references:
            uses.setdefault(found["name"], []).append(found)
    return References({name: _default(name, found) for name, found in uses.items()}, has_other_text)


def _default(name: str, uses: list[re.Match[str]]) -> str | None:
    if name == "quote":
        return '"'  # Flux's idiom for keeping a number a string: ${quote}${n}${quote}.
    defaults = {use["default"] for use in uses if use["falls_back"]}
    if len(defaults) == 1 and None not in defaults:
        return defaults.pop()
    # An empty value lets each reference fall back to a default of its own.
    return "" if all(use["falls_back"] for use in uses) else None


def _texts(node: Any, *, in_command: bool) -> Iterator[tuple[str, bool]]:
    """Yield each key and string that has a dollar sign, and whether it is a script."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _texts(key, in_command=False)
            yield from _texts(value, in_command=key in _COMMAND_KEYS)
    elif isinstance(node, list):
        for item in node:
            # A lone flag is an argument to a program, with no shell to expand it.
            is_flag = isinstance(item, str) and item.startswith("-")
            yield from _texts(item, in_command=in_command and not is_flag)
    elif isinstance(node, str) and "$" in node:
        yield node, in_command or "\n" in node.strip()
