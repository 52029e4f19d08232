"""Follows what kustomizations name, to learn which files they read and which of those are remote.

It forgives whatever is wrong with them, which is for the build to report.
"""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from pilotage import kyaml
from pilotage.sources.bases.names import RemoteBase
from pilotage.sources.kustomization import (
    CONFIG_MAPS,
    EACH,
    ENV_FILES,
    FIELDS,
    KEYED_FILES,
    KUSTOMIZATION_NAMES,
    PLUGIN_FIELDS,
    PLUGIN_LISTS,
    SECRETS,
    Entry,
    Steps,
    split_key,
)

_BASES = [at for at, entry in FIELDS.items() if entry in (Entry.RESOURCE, Entry.FOLDER)]
_FILES = [at for at, entry in FIELDS.items() if entry is not Entry.INLINE and at not in _BASES]
_FILES_OF_CONFIGS = [at for at, entry in PLUGIN_FIELDS.items() if entry is not Entry.INLINE]
_CONFIGS = [(key,) for key in PLUGIN_LISTS]


class Files(Protocol):
    def __contains__(self, path: object, /) -> bool: ...

    def __getitem__(self, path: str, /) -> bytes: ...

    def is_folder(self, path: str) -> bool: ...


@dataclass(frozen=True)
class Named:
    """A remote base, and the kustomization that names it."""

    base: RemoteBase
    file: str


@dataclass
class Reached:
    files: set[str] = field(default_factory=set)
    remote: list[Named] = field(default_factory=list)
    missing: set[str] = field(default_factory=set)


def reach(files: Files, folders: Iterable[str]) -> Reached:
    """Return what the kustomizations of these folders read, at any depth."""
    walk = _Walk(files)
    walk.pending += ((folder, "") for folder in folders)
    seen = set()
    while walk.pending:
        if (step := walk.pending.pop()) not in seen:
            seen.add(step)
            walk.folder(*step)
    return walk.reached


class _Walk:
    """`user` is the kustomization that lists a generator or a transformer, from whose folder that names its files."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.reached = Reached()
        self.pending: list[tuple[str, str]] = []

    def folder(self, folder: str, user: str) -> None:
        for file in (path for name in KUSTOMIZATION_NAMES if (path := _join(folder, name)) in self._files):
            self.reached.files.add(file)
            for document in _documents(self._files[file]):
                for entry in _texts(document, *([("resources",)] if user else _CONFIGS)):
                    self._config(entry, file, user or file)
                if not user:
                    self._kustomization(document, file)

    def _kustomization(self, document: Any, file: str) -> None:
        for entry in _texts(document, *_BASES):
            if (path := self._follow(entry, file)) and path not in self._files:
                self.pending.append((path, ""))
        generated = (entry for at in (CONFIG_MAPS, SECRETS) for entry in _data(document, at))
        for entry in (*_texts(document, *_FILES), *generated):
            self._follow(entry, file)

    def _config(self, entry: str, file: str, user: str) -> None:
        text: str | bytes = entry
        if path := self._follow(entry, file):
            if path not in self._files:
                self.pending.append((path, user))
                return
            text = self._files[path]
        for config in _documents(text):
            for named in (*_texts(config, *_FILES_OF_CONFIGS), *_data(config, ())):
                self._follow(named, user)

    def _follow(self, entry: str, file: str) -> str:
        """Return the file or folder that an entry names here, if it names one."""
        path = _join(posixpath.dirname(file), entry)
        if path in self._files:
            self.reached.files.add(path)
        elif not self._files.is_folder(path):
            if base := RemoteBase.of(entry):
                self.reached.remote.append(Named(base, file))
            else:
                self.reached.missing.add(path)
            return ""
        return path


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def _documents(text: str | bytes) -> list[Any]:
    try:
        return [value for _, value in kyaml.documents(text, kyaml.as_typed)]
    except kyaml.YamlError:
        return []


def _data(node: Any, at: Steps) -> Iterator[str]:
    """Yield the files of a generator."""
    yield from _texts(node, *(at + each for each in ENV_FILES))
    yield from (split_key(entry)[1] for entry in _texts(node, at + KEYED_FILES))


def _texts(node: Any, *fields: Steps) -> Iterator[str]:
    """Yield the strings in these fields, through any lists. Go matches keys whatever their case."""
    for steps in fields:
        found = [node]
        for step in (each.casefold() for each in steps if each != EACH):
            maps = (each for each in found if isinstance(each, dict))
            values = (value for each in maps for key, value in each.items() if key.casefold() == step)
            found = [item for value in values for item in (value if isinstance(value, list) else [value])]
        yield from (str(each) for each in found if isinstance(each, str) and each)
