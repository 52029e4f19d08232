"""The rules by which files become a tree, whether they come from an archive or a folder."""

import posixpath
import re
import unicodedata

from pilotage.sources import limits
from pilotage.sources.limits import SourceError
from pilotage.sources.tree import Tree

PROJECT_FILES = ("kustodian.yaml", "kustodian.yml")
_TEMPLATE_FILES = ("template.yaml", "template.yml")

# What version control, editors, desktops and package managers leave beside a project's own files.
_LEFT_OUT = frozenset(
    {
        *(".git", ".hg", ".svn", ".jj"),
        *("__MACOSX", ".DS_Store", "Thumbs.db"),
        *(".venv", "node_modules", "__pycache__", ".direnv", ".terraform", ".kustodian"),
        *(".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox"),
    }
)
_LEFT_OUT_PREFIXES = ("._", ".#")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
# Control characters, and the surrogates that stand for bytes which are not UTF-8.
_UNREADABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def is_left_out(path: str) -> bool:
    return any(part in _LEFT_OUT or part.startswith(_LEFT_OUT_PREFIXES) for part in path.split("/"))


def _spelled_alike(path: str) -> str:
    """Windows separates with backslashes, and macOS stores an accent apart from its letter, unlike a typed path."""
    return unicodedata.normalize("NFC", path.replace("\\", "/"))


def normalise(name: str) -> str:
    """Return an entry's path inside the tree, or refuse a name that is not one."""
    path = _spelled_alike(name)
    if _ABSOLUTE.match(path) or ".." in path.split("/"):
        raise SourceError(f"The path {name[:200]!r} leaves the project. Pack the project from inside its folder.")
    return posixpath.normpath(path)


class Collector:
    """Gathers files and links within the limits. In the tree, each link is a copy of what it points to."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._links: dict[str, str] = {}
        self._count = 0
        self._bytes = 0

    def admit(self, path: str, size: int) -> None:
        """Count a file against the limits, before it is read."""
        if _UNREADABLE.search(path):
            raise SourceError(f"The name {path[:200]!a} is not plain UTF-8 text. Rename the file.")
        if len(path) > limits.MAX_PATH_LENGTH or any(len(part.encode()) > 255 for part in path.split("/")):
            raise SourceError(f"The path that starts {path[:80]!r} is too long. Shorten it.")
        if path.count("/") > limits.MAX_PATH_DEPTH:
            raise SourceError(f"{path[:80]}… lies more than {limits.MAX_PATH_DEPTH} folders deep. Move it up.")
        if size > limits.MAX_FILE_BYTES:
            raise SourceError(f"{path} is larger than {limits.size(limits.MAX_FILE_BYTES)}. Leave it out.", path)
        self._count += 1
        self._bytes += size
        if self._count > limits.MAX_FILES:
            raise SourceError(f"The project has more than {limits.MAX_FILES:,} files. Leave out what is not deployed.")
        if self._bytes > limits.MAX_TREE_BYTES:
            limit = limits.size(limits.MAX_TREE_BYTES)
            raise SourceError(f"The project's files come to more than {limit}. Leave out what is not deployed.")

    def add_file(self, path: str, content: bytes) -> None:
        if self._files.setdefault(path, content) != content:
            raise SourceError(f"There are two different files called {path}. Keep one.")

    def add_link(self, path: str, target: str) -> None:
        """`target` starts at the link's own folder."""
        self.admit(path, 0)
        self._links[path] = _spelled_alike(target)

    def paths(self) -> list[str]:
        return [*self._files, *self._links]

    def project_root(self) -> str:
        """Return the shallowest folder that has a kustodian.yaml, else a lone top folder, else `.`."""
        paths = self.paths()
        roots = {posixpath.dirname(path) or "." for path in paths if posixpath.basename(path) in PROJECT_FILES}
        if "." in roots:
            return "."
        if not roots:
            top = self._lone_top()
            return "." if top in ("templates", "clusters") else top
        depth = min(root.count("/") for root in roots)
        first, *others = sorted(root for root in roots if root.count("/") == depth)
        if others:
            raise SourceError(f"There are several projects here, such as {first} and {others[0]}. Pack only one.")
        return first

    def templates_root(self) -> str:
        """Return a lone top folder, unless it is a template itself, else `.`."""
        top = self._lone_top()
        own = [f"{top}/{name}" for name in _TEMPLATE_FILES]
        return "." if any(path in self._files or path in self._links for path in own) else top

    def _lone_top(self) -> str:
        tops = {path.partition("/")[0] if "/" in path else "." for path in self.paths()}
        return tops.pop() if len(tops) == 1 else "."

    def real_path(self, path: str) -> str:
        """Return where a path leads once every link on its way is followed."""
        return _follow(path, self._links)

    def tree(self, root: str = ".") -> Tree:
        """Return what lies in the folder `root`."""
        prefix = "" if root == "." else root + "/"
        files = Tree({path[len(prefix) :]: data for path, data in self._files.items() if path.startswith(prefix)})
        links = {path[len(prefix) :]: target for path, target in self._links.items() if path.startswith(prefix)}
        copier = _LinkCopier(files, links, self)
        tree = files.edited({path: data for link in links for path, data in copier.copy(link).items()})
        if clash := next((path for path in tree if tree.is_folder(path)), None):
            raise SourceError(f"{clash} is both a file and a folder. Keep one.")
        return tree


class _LinkCopier:
    def __init__(self, files: Tree, links: dict[str, str], collector: Collector) -> None:
        self._files = files
        self._links = links
        self._link_paths = Tree(dict.fromkeys(links, b""))
        self._collector = collector

    def copy(self, link: str, to: str | None = None, depth: int = 0) -> dict[str, bytes]:
        """Return the files that a link stands for, under its own path or under `to`. A dangling link gives none."""
        to = to or link
        target = _follow(link, self._links)
        if depth > limits.MAX_LINK_DEPTH or target == "." or link.startswith(target + "/"):
            raise _loop(link)
        exists = target in self._files or self._files.is_folder(target) or self._link_paths.is_folder(target)
        if not exists and link.endswith((".yaml", ".yml")):  # Leaving a manifest out would delete its objects.
            raise SourceError(f"The link {link} points to nothing in the project. Correct it, or remove it.", link)
        copies = {}
        for path in [target] if target in self._files else self._files.under(target):
            copy = to + path[len(target) :]
            self._collector.admit(copy, len(self._files[path]))
            copies[copy] = self._files[path]
        for inner in self._link_paths.under(target):
            copy = to + inner[len(target) :]
            self._collector.admit(copy, 0)
            copies |= self.copy(inner, copy, depth + 1)
        return copies


def _follow(link: str, links: dict[str, str]) -> str:
    """Return a link's real path, one step at a time as the operating system would."""
    done: list[str] = []
    to_do = link.split("/")[::-1]
    hops = 0
    while to_do:
        step = to_do.pop()
        if step == "..":
            if not done:
                raise _leaves(link)
            done.pop()
        elif (target := links.get("/".join([*done, step]))) is not None:
            if _ABSOLUTE.match(target):
                raise _leaves(link)
            if (hops := hops + 1) > limits.MAX_LINK_DEPTH or len(target) > limits.MAX_PATH_LENGTH:
                raise _loop(link)
            to_do += target.split("/")[::-1]
        elif step not in ("", "."):
            done.append(step)
    return "/".join(done) or "."


def _leaves(link: str) -> SourceError:
    return SourceError(f"The link {link} leaves the project. Replace it with a copy of what it points to.", link)


def _loop(link: str) -> SourceError:
    return SourceError(f"The link {link} leads round in a loop. Remove it, or point it elsewhere.", link)
