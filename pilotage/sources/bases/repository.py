"""The files that one base reads, out of a whole commit.

A base often lies in the repository of a big program, whose other files, links and submodules are none of its business.
"""

import io
import posixpath
from collections.abc import Collection
from contextlib import suppress

from pilotage.sources import limits
from pilotage.sources.bases.references import reach
from pilotage.sources.collecting import Collector
from pilotage.sources.git.files import LINK, SUBMODULE, Entry, is_lfs_pointer
from pilotage.sources.git.running import Git
from pilotage.sources.kustomization import KUSTOMIZATION_NAMES
from pilotage.sources.limits import SourceError
from pilotage.sources.tree import Tree


def read_base(git: Git, commit: str, path: str) -> Tree:
    """Return them by their paths in the repository."""
    files, where = _Commit(git, commit), f"{git.name} at {commit[:10]}"
    reached = reach(files, [path])
    wanted = {path} if path in files else reached.files
    for missing in sorted(reached.missing if wanted else {path}):
        if submodule := next((each for each in files.submodules if f"{missing}/".startswith(f"{each}/")), None):
            raise SourceError(
                f"In {where}, {submodule[:200]!r} is a git submodule, which is not fetched. Name its own repository."
            )
    if not wanted:
        lacks = f"{KUSTOMIZATION_NAMES[0]} in" if files.is_folder(path) else "folder"
        raise SourceError(f"{where} has no {lacks} {path[:200]!r}. Correct the path, or the ref.")
    return Tree(files.read(wanted))


class _Commit:
    """Reads a file only when it is asked for, and follows links as a checkout would."""

    def __init__(self, git: Git, commit: str) -> None:
        self._git, self._links, self._counted = git, Collector(), Collector()
        self._read: dict[str, bytes] = {}
        self._entries: dict[str, Entry] = {}
        self._folders = {"."}
        self.submodules = []
        links: list[Entry] = []
        listed = git.read("ls-tree", "-r", "-t", "-l", "-z", commit)
        for line in listed.decode(errors="surrogateescape").split("\0")[:-1]:
            details, _, name = line.partition("\t")
            mode, kind, value, size = details.split()
            entry = Entry(mode, value, int(size) if size.isdecimal() else 0, name)
            if mode == SUBMODULE:
                self.submodules.append(name)
            elif kind == "tree":
                self._folders.add(name)
            elif mode != LINK:
                self._entries[name] = entry
            elif entry.size <= limits.MAX_PATH_LENGTH and len(links) < limits.MAX_FILES:
                links.append(entry)
        for entry, target in zip(links, self._contents(links), strict=True):
            with suppress(SourceError):
                self._links.add_link(entry.name, target.decode(errors="replace"))

    def __contains__(self, path: object) -> bool:
        return self._real(str(path)) in self._entries

    def __getitem__(self, path: str) -> bytes:
        return self.read([path])[path]

    def is_folder(self, path: str) -> bool:
        return self._real(path) in self._folders

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        new = {path: self._entries[self._real(path)] for path in paths if path not in self._read}
        for path, entry in new.items():
            self._counted.admit(path, entry.size)
        for path, content in zip(new, self._contents(list(new.values())), strict=True):
            if is_lfs_pointer(content):
                raise SourceError(f"{path} is kept in Git LFS, which is not fetched. Copy the base into the project.")
            self._read[path] = content
        return {path: self._read[path] for path in paths}

    def _real(self, path: str) -> str:
        try:
            return "" if posixpath.isabs(path) or path.split("/")[0] == ".." else self._links.real_path(path)
        except SourceError:
            raise SourceError(
                f"In {self._git.name}, a link on the way to {path[:200]!r} leaves the repository or leads round in a "
                "loop. Copy the base into the project."
            ) from None

    def _contents(self, entries: list[Entry]) -> list[bytes]:
        if not entries:
            return []
        given = "".join(f"{entry.hash}\n" for entry in entries).encode()
        limit = limits.MAX_TREE_BYTES + limits.MIB + 2 * len(given)
        output = io.BytesIO(self._git.read("cat-file", "--batch", "--buffer", given=given, limit=limit))
        contents = []
        for entry in entries:
            if output.readline().split()[1:] != [b"blob", b"%d" % entry.size]:
                raise SourceError(f"{self._git.name} sent no content for {entry.name!a}. Check it with `git fsck`.")
            contents.append(output.read(entry.size + 1)[:-1])
        return contents
