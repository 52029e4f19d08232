"""Checks that several kinds of document share, and the catalogue in which they look things up."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pilotage.project.model import leaves_project, locate
from pilotage.project.mounts import whole_of
from pilotage.project.places import Place
from pilotage.project.problems import Problem
from pilotage.project.resolved import InvalidValueError, Value
from pilotage.sources.tree import Tree

T = TypeVar("T")


@dataclass
class Catalogue(Generic[T]):
    """Templates or profiles by name, and the path and content of each file of them that could not be read."""

    found: dict[str, T] = field(default_factory=dict)
    unreadable: list[bytes] = field(default_factory=list)
    lacks_a_source: bool = False

    def add_unreadable(self, tree: Tree, file: str) -> None:
        self.unreadable += [file.encode(), tree[file]]

    def may_be_unreadable(self, name: str) -> bool:
        """Whether a name that is not found may be that of a broken file, whose fault is reported already."""
        word = rb"(?<![\w-])" + re.escape(name.encode()) + rb"(?![\w-])"
        return self.lacks_a_source or any(re.search(word, text) for text in self.unreadable)


def repeats(named: Iterable[tuple[str, Place]]) -> Iterator[tuple[str, Place, str]]:
    """Yield each name that came before, with its place and, in words, the place where it came first."""
    seen: dict[str, Place] = {}
    for name, place in named:
        first = seen.setdefault(name, place)
        if first is not place:
            yield name, place, f"on line {first.line}" if first.file == place.file else f"in {first.file}"


def check_unique(what: str, named: Iterable[tuple[str, Place]]) -> Iterator[Problem]:
    for name, place, first in repeats(named):
        yield place.error(f"The {what} '{name}' is repeated; it is also {first}. Change or remove one of the two.")


def check_folder(tree: Tree, start: str, path: str, place: Place, what: str = "path") -> Iterator[Problem]:
    located = locate(start, path)
    if leaves_project(located):
        yield place.error(f"The {what} '{path}' leaves {whole_of(start)}. Point it at a folder inside it.")
    elif located in tree:
        yield place.error(f"The {what} '{path}' is a file. Point it at the folder that holds the manifests.")
    elif not tree.is_folder(located):
        yield place.error(f"The {what} '{path}' is missing: there are no files in {located}. Add them, or correct it.")


def is_in_doubt(instance: Place) -> bool:
    """Whether a fault leaves it unknown what an instance deploys."""
    return instance.damaged and any(instance.at(key).damaged for key in ("template", "enabled", "kustomizations"))


def check_value(variable: Value, text: str, place: Place) -> Iterator[Problem]:
    try:
        variable.check(text)
    except InvalidValueError as error:
        yield place.error(str(error))
