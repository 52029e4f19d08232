"""YAML for other programs, in which a user's text stays text.

k0sctl expands `$NAME` in its file before it parses it, Authelia can run its own through Go templates, and Authentik
evaluates tags. So any text that is not plainly harmless is quoted, with what they would act on written as an escape.
"""

import math
import re
from typing import Any, NamedTuple

import yaml

from pilotage import kyaml

_BARE = re.compile(r"[A-Za-z_/][-\w./:@+ ]*", re.ASCII)
_ESCAPED = re.compile(r'["\\]|\$(?=[\w${])|(?<=\{)\{|[^ -~]')


class Tagged(NamedTuple):
    """A text or a list under a tag of our own choosing, such as `!Find`."""

    tag: str
    value: str | list[Any]


class Placeholder(str):
    """A variable's name, which is written as `"${NAME}"` for someone to fill."""

    __slots__ = ()


def escaped(text: str) -> str:
    """Return text as it stands between double quotes."""

    def escape(match: re.Match[str]) -> str:
        character, code = match[0], ord(match[0])
        if character in '"\\':
            return f"\\{character}"
        if character == "\n":
            return "\\n"
        if code > 0x7F and character.isprintable():
            return character
        return f"\\x{code:02x}" if code < 0x100 else f"\\U{code:08x}"

    return _ESCAPED.sub(escape, text)


def dump(value: Any) -> str:
    """Return one document, with keys in the order given."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def choose_scalar_style(self) -> Any:
        event: Any = self.event
        is_ours_and_bare = event.tag.startswith("!") and not event.style
        return "" if is_ours_and_bare else super().choose_scalar_style()

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        inner = f"${{{text}}}" if isinstance(text, Placeholder) else escaped(text)
        self.write_indicator(f'"{inner}"', need_whitespace=True)


def _text(dumper: _Dumper, text: str, tag: str = "tag:yaml.org,2002:str") -> yaml.Node:
    is_bare = type(text) is str and _BARE.fullmatch(text) and kyaml.plain(text) is text
    return dumper.represent_scalar(tag, text, None if is_bare and not re.search(r": |[: ]$", text) else '"')


def _tagged(dumper: _Dumper, tagged: Tagged) -> yaml.Node:
    if isinstance(tagged.value, str):
        return _text(dumper, tagged.value, tagged.tag)
    return dumper.represent_sequence(tagged.tag, tagged.value, flow_style=True)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(Placeholder, _text)
_Dumper.add_representer(Tagged, _tagged)
