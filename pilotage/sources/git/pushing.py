"""Committing a change to a branch. A push is never forced: one that loses a race is made again on the new head."""

import random
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pilotage.errors import PilotageError
from pilotage.remote.access import Access
from pilotage.remote.web import RemoteError
from pilotage.sources.git import links
from pilotage.sources.git.clone import Clone, cloning
from pilotage.sources.git.files import Entry, Files
from pilotage.sources.git.names import Address, check_branch, folder_of
from pilotage.sources.git.origin import GitOrigin
from pilotage.sources.git.refs import Refs
from pilotage.sources.git.running import Done, Git
from pilotage.sources.limits import SourceError
from pilotage.sources.tree import Tree

ATTEMPTS = 5
PAUSE_SECONDS = 0.2

_LOCKED = re.compile(r"cannot lock ref|failed to lock|\[rejected\]")


@dataclass(frozen=True)
class Pushed:
    """`base` is the commit that `commit` was made on."""

    commit: str
    branch: str
    base: str
    pull_request_url: str


def push_change(
    origin: GitOrigin,
    access: Access,
    branch: str,
    change: Callable[[Tree], Mapping[str, bytes]],
    *,
    message: str,
    author: str,
    email: str,
) -> Pushed | None:
    """Commit the files that `change` returns for the project's tree, or return None if none of them differs.

    The tree is that of `branch` if the server has it, else of the origin's ref. `change` may be called again.
    """
    origin.check()
    check_branch(branch)
    address = Address.of(origin.url)
    with cloning(address, origin.address, access) as clone:
        refs = clone.transport.refs()
        for attempt in range(ATTEMPTS):
            _check_free(refs, branch)
            exists = bool(refs.get("branch", branch))
            base = clone.fetch(refs, *(("branch", branch) if exists else (origin.kind, origin.ref)))
            edits = _edits(Files(clone.git, base, folder_of(origin.path)), change)
            if not edits:
                return None
            commit = _commit(clone.git, base, edits, message, _identity(author, email))
            done = clone.git.run("push", "--porcelain", "--", clone.transport.remote, f"{commit}:refs/heads/{branch}")
            if done.status:
                time.sleep(random.uniform(0, PAUSE_SECONDS * attempt))
                refs = clone.transport.refs()
            # The server may have taken a push whose answer was lost.
            if not done.status or refs.get("branch", branch) == commit:
                return Pushed(commit, branch, base, _link(origin, refs, branch, done.messages))
            has_moved = refs.get("branch", branch) != (base if exists else "")
            if not (has_moved or _LOCKED.search(done.output.decode(errors="replace") + done.messages)):
                raise _refusal(clone, branch, done)
    raise RemoteError(f"Others kept pushing to {branch!r}, {ATTEMPTS} times over. Try again, or use another branch.")


def _check_free(refs: Refs, branch: str) -> None:
    for other in refs.names("branch"):
        if other.startswith(f"{branch}/") or branch.startswith(f"{other}/"):
            raise SourceError(f"git cannot have a branch {branch!r} beside {other[:100]!r}. Choose another name.")


def _edits(files: Files, change: Callable[[Tree], Mapping[str, bytes]]) -> dict[Entry, bytes]:
    edits: dict[Entry, bytes] = {}
    for path, content in change(files.tree).items():
        if files.tree.get(path) != content and edits.setdefault(files.entry_to_write(path), content) != content:
            raise SourceError(
                f"{path} and another file are one file in git, through a link, and would get different changes. "
                "Replace the link with a copy.",
                path,
            )
    return edits


def _identity(author: str, email: str) -> dict[str, str]:
    name, email = ("".join(filter(str.isprintable, each[:200])) for each in (author, email))
    name = name if any(map(str.isalnum, name)) else "Pilotage"
    return {
        "GIT_AUTHOR_NAME": name,
        "GIT_AUTHOR_EMAIL": email,
        "GIT_COMMITTER_NAME": name,
        "GIT_COMMITTER_EMAIL": email,
    }


def _commit(git: Git, base: str, edits: dict[Entry, bytes], message: str, identity: dict[str, str]) -> str:
    lines = []
    for entry, content in edits.items():
        blob = git.read("hash-object", "-w", "--no-filters", "--stdin", given=content).decode().strip()
        lines.append(f"{entry.mode} {blob}\t{entry.name}\0")
    git.read("read-tree", base)
    git.read("update-index", "-z", "--index-info", given="".join(lines).encode())
    tree = git.read("write-tree").decode().strip()
    text = f"{message.replace(chr(0), '').strip()}\n".encode(errors="replace")
    return git.read("commit-tree", "-p", base, tree, given=text, environment=identity).decode().strip()


def _link(origin: GitOrigin, refs: Refs, branch: str, messages: str) -> str:
    own = origin.ref if origin.kind == "branch" else refs.default
    if branch == own:
        return ""
    return links.pull_request_url(Address.of(origin.url), branch, "" if own == refs.default else own, messages)


def _refusal(clone: Clone, branch: str, done: Done) -> PilotageError:
    reason = re.search(r"\[remote rejected\] \((.*)\)", done.output.decode(errors="replace"))
    if reason is None:
        return clone.transport.failure(done.messages, is_push=True)
    said = clone.transport.quoted("\n".join(re.findall(r"(?m)^remote:.*", done.messages)))
    return RemoteError(
        f"{clone.git.name} refused the push to {branch!r} ({said or clone.transport.quoted(reason[1])}). "
        "If the branch is protected, push to another and open a pull request."
    )
