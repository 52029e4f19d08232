"""The patterns of ArtifactGenerators and of .sourceignore files. They are the user's, so RE2 matches them."""

import posixpath
import re
from collections.abc import Callable

import re2

from pilotage.importing.survey import folder_of, is_within
from pilotage.sources.tree import Tree

_TOKEN = re.compile(r"\*\*/|\*\*|\*|\?|\[[^\]]+\]|\{[^{}]*\}|.", re.DOTALL)
_MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def is_glob(text: str) -> bool:
    return bool(re.search(r"[*?\[{]", text))


def matcher(glob: str) -> Callable[[str], bool]:
    options = re2.Options()
    options.log_errors = False
    try:
        pattern = re2.compile(_translated(glob), options)
    except re2.error:
        return lambda path: path == glob
    return lambda path: pattern.fullmatch(path) is not None


def _translated(glob: str) -> str:
    parts = []
    for token in _TOKEN.findall(glob):
        if len(token) > 2 and token[0] == "{":
            parts.append(f"(?:{'|'.join(map(_translated, token[1:-1].split(',')))})")
        elif len(token) > 2 and token[0] == "[":
            parts.append(token.replace("[!", "[^"))
        else:
            parts.append(_MEANINGS.get(token) or re2.escape(token))
    return "".join(parts)


class SourceIgnore:
    """What Flux leaves out of a repository. The last rule that fits a path, or a folder above it, decides."""

    def __init__(self, tree: Tree) -> None:
        self._rules: list[tuple[str, Callable[[str], bool], bool]] = []
        for file in sorted((path for path in tree if posixpath.basename(path) == ".sourceignore"), key=len):
            for line in map(str.strip, tree[file].decode("utf-8-sig", errors="replace").splitlines()):
                if line and not line.startswith("#"):
                    glob = line.removeprefix("!").rstrip("/")
                    glob = glob.lstrip("/") if "/" in glob else f"**/{glob}"
                    self._rules.append((folder_of(file), matcher(glob), not line.startswith("!")))

    def ignores(self, path: str) -> bool:
        for folder, matches, ignores in reversed(self._rules):
            if is_within(path, folder):
                steps = posixpath.relpath(f"/{path}", f"/{folder}").split("/")
                if any(matches("/".join(steps[: end + 1])) for end in range(len(steps))):
                    return ignores
        return False
