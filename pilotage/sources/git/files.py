"""The files of one folder of a commit, read straight from git's objects: no attribute or filter can alter them."""

import io
import re
from typing import NamedTuple

from pilotage.sources import limits
from pilotage.sources.collecting import Collector, is_left_out, normalise
from pilotage.sources.git.running import Git
from pilotage.sources.limits import SourceError

LINK, SUBMODULE, _FILE = "120000", "160000", "100644"
_LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\n(.*\n)*?oid sha256:")
_MAX_POINTER_BYTES = 1024


def is_lfs_pointer(content: bytes) -> bool:
    return len(content) <= _MAX_POINTER_BYTES and bool(_LFS_POINTER.match(content))


class Entry(NamedTuple):
    """`name` is the path from the repository's root, as git spells it."""

    mode: str
    hash: str
    size: int
    name: str


class Files:
    def __init__(self, git: Git, commit: str, folder: str) -> None:
        self._git, self._commit = git, commit
        self._prefix = f"{folder}/" if folder else ""
        self._collector = Collector()
        self._entries: dict[str, Entry] = {}
        self._added: set[str] = set()
        self._read(self._list(folder))
        self.tree = self._collector.tree()

    def entry_to_write(self, path: str) -> Entry:
        """Return the entry that holds a path's content: a link's target, or a new entry for a new file."""
        real = self._collector.real_path(normalise(path))
        if real in self.tree or real in self._added:
            return self._entries[real]
        steps = real.split("/")
        is_taken = any("/".join(steps[: count + 1]) in self._entries for count in range(len(steps)))
        is_folder = real == "." or any(each.startswith(f"{real}/") for each in self._entries)
        if is_taken or is_folder or is_left_out(real.lower()) or is_left_out(real):
            raise SourceError(f"{path[:200]!r} cannot be a plain file in {self._git.name}. Change it by hand.")
        self._collector.admit(real, 0)
        self._added.add(real)
        return self._entries.setdefault(real, Entry(_FILE, "", 0, self._prefix + real))

    def _list(self, folder: str) -> list[tuple[str, Entry]]:
        listed = self._git.read("ls-tree", "-r", "-l", "-z", self._commit, "--", *filter(None, [folder]))
        where = f"{self._git.name} at {self._commit[:10]}"
        if not listed:
            what = f"folder {folder!r}. Correct the path" if folder else "files. Push some"
            raise SourceError(f"{where} has no {what}.")
        wanted, submodules = [], []
        for line in listed.decode(errors="surrogateescape").split("\0")[:-1]:
            details, _, name = line.partition("\t")
            mode, _, value, size = details.split()
            if name == folder:
                kind = {LINK: "a link", SUBMODULE: "a submodule"}.get(mode, "a file")
                raise SourceError(f"In {where}, {folder!r} is {kind}. Give the path of a real folder.")
            if is_left_out(path := normalise(name.removeprefix(self._prefix))):
                continue
            entry = self._entries[path] = Entry(mode, value, int(size) if size.isdecimal() else 0, name)
            if mode == SUBMODULE:
                submodules.append(name)
            else:
                self._collector.admit(path, entry.size)
                wanted.append((path, entry))
        self._refuse_submodules(submodules)
        return wanted

    def _read(self, wanted: list[tuple[str, Entry]]) -> None:
        given = "".join(f"{entry.hash}\n" for _, entry in wanted).encode()
        limit = limits.MAX_TREE_BYTES + limits.MIB + 2 * len(given)
        output = io.BytesIO(self._git.read("cat-file", "--batch", "--buffer", given=given, limit=limit))
        for path, entry in wanted:
            if output.readline().split()[1:] != [b"blob", b"%d" % entry.size]:
                raise SourceError(f"{self._git.name} sent no content for {path}. Check it with `git fsck`.", path)
            content = output.read(entry.size)
            output.read(1)
            if entry.mode == LINK:
                self._collector.add_link(path, content.decode(errors="replace"))
            elif not is_lfs_pointer(content):
                self._collector.add_file(path, content)
            elif path.endswith((".yaml", ".yml")):  # Any other file is only ever read by name, so it is missed aloud.
                raise SourceError(f"{path} is kept in Git LFS, which is not fetched. Commit the file itself.", path)

    def _refuse_submodules(self, names: list[str]) -> None:
        """Leaving one out would delete the objects in it, unless the repository says that it is not needed."""
        if not names:
            return
        listed = self._git.run("config", "--no-includes", "--blob", f"{self._commit}:.gitmodules", "--list", "-z")
        settings = dict(each.partition("\n")[::2] for each in listed.output.decode(errors="replace").split("\0"))
        unneeded = {settings.get(f"{key.removesuffix('.update')}.path") for key in settings if settings[key] == "none"}
        if name := next((each for each in names if each not in unneeded), None):
            raise SourceError(
                f"{name[:200]!r} is a git submodule, which is not fetched. Make it a template source, or commit its "
                "files. If nothing in it is deployed, give it `update = none` in .gitmodules."
            )
