"""A tree of files held in memory: the content of a revision."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath


class Tree(Mapping[str, bytes]):
    """Immutable files by relative POSIX path, in sorted order. It holds no links, modes or empty folders."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = dict(sorted(files.items()))

    def __getitem__(self, path: str) -> bytes:
        return self._files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    @cached_property
    def digest(self) -> str:
        hasher = hashlib.sha256()
        for path, content in self._files.items():
            hasher.update(path.encode() + b"\0" + hashlib.sha256(content).digest())
        return hasher.hexdigest()

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {".": []}
        for path in self._files:
            for parent in PurePosixPath(path).parents:
                folders.setdefault(str(parent), []).append(path)
        return folders

    def is_folder(self, path: str) -> bool:
        """The root is `.`."""
        return path in self._folders

    def under(self, folder: str) -> list[str]:
        """Return the paths of the files in a folder, at any depth."""
        return list(self._folders.get(folder, ()))

    def edited(self, changes: Mapping[str, bytes | None]) -> "Tree":
        """Return a copy with files replaced or added, and those mapped to None removed."""
        files = {**self._files, **changes}
        return Tree({path: content for path, content in files.items() if content is not None})
