"""Which versions an entry accepts."""

from dataclasses import dataclass

from pilotage.versions.patterns import compile_pattern
from pilotage.versions.ranges import parse_range


@dataclass(frozen=True)
class Rule:
    """`minimum_age` is in seconds."""

    constraint: str = ""
    tag_pattern: str = ""
    exclude_prerelease: bool = True
    skip: frozenset[str] = frozenset()
    minimum_age: float = 0
    pin_digest: bool = False


def check_constraint(text: str) -> None:
    """The error's message is a clause, to follow the field's name."""
    parse_range(text)


def check_pattern(text: str) -> None:
    """The error's message is a clause, to follow the field's name."""
    compile_pattern(text)
