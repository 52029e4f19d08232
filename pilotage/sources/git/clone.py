"""A bare, shallow copy of a repository that lasts for one fetch or push."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pilotage.remote.access import Access
from pilotage.scratch import scratch_folder
from pilotage.sources.git.names import HASH, Address
from pilotage.sources.git.over_http import OverHttp
from pilotage.sources.git.over_ssh import OverSsh
from pilotage.sources.git.refs import PREFIXES, Refs
from pilotage.sources.git.running import Git
from pilotage.sources.git.transport import Transport
from pilotage.sources.limits import SourceError

SEARCH_DEPTH = 1000

_FETCHED = "refs/fetched/one"
_NOT_OFFERED = re.compile(r"not our ref|unadvertised object|couldn't find remote ref")


@contextmanager
def cloning(address: Address, name: str, access: Access) -> Iterator["Clone"]:
    kind = OverSsh if address.scheme == "ssh" else OverHttp
    try:
        with scratch_folder("pilotage-git-") as folder:
            yield Clone(kind(Git(folder.resolve(), name), address, access))
    except OSError as error:
        raise SourceError(f"git could not be run ({error.strerror}). Check the temporary folder's disk.") from None


class Clone:
    def __init__(self, transport: Transport) -> None:
        self.transport, self.git = transport, transport.git

    def fetch(self, refs: Refs, kind: str, name: str) -> str:
        """Fetch what a ref points to now, and return that commit's hash."""
        if not refs.hashes or (kind != "commit" and not refs.get(kind, name)):
            raise refs.missing(self.git.name, kind, name)
        length = len(next(iter(refs.hashes.values())))
        if not self.git.repository.exists():
            self.git.read("init", "--bare", "--template=", f"--object-format={'sha1' if length == 40 else 'sha256'}")
        if kind == "commit":
            return self._fetch_commit(refs, name.lower(), length)
        if not self._fetch(1, f"+{PREFIXES[kind]}{name}:{_FETCHED}") or not (commit := self._commit(_FETCHED)):
            raise SourceError(f"The {kind} {name!r} of {self.git.name} points to no commit. Name another.")
        return commit

    def describe(self, commit: str) -> tuple[str, str]:
        """Return a commit's subject and its author's name."""
        text = self.git.read("log", "-1", "--encoding=UTF-8", "--format=%an%n%s", commit, "--").decode(errors="replace")
        author, _, subject = text.partition("\n")
        return "".join(filter(str.isprintable, subject[:200])), "".join(filter(str.isprintable, author[:100]))

    def _fetch_commit(self, refs: Refs, start: str, length: int) -> str:
        """Servers take only a whole hash, and some only a ref's. Any other is looked for in recent history."""
        tips = {each for each in refs.hashes.values() if each.startswith(start)}
        whole = tips.pop() if len(tips) == 1 else start
        if len(whole) == length and self._fetch(1, whole) and (commit := self._commit(whole)):
            return commit
        self._fetch(SEARCH_DEPTH, "+refs/heads/*:refs/fetched/heads/*", "+refs/tags/*:refs/fetched/tags/*")
        if commit := self._commit(whole):
            return commit
        if len(whole) == length:
            raise SourceError(f"{self.git.name} has no commit {whole}. Push it, or correct the hash.")
        raise SourceError(f"No one recent commit of {self.git.name} starts with {start}. Give the whole hash.")

    def _fetch(self, depth: int, *refspecs: str) -> bool:
        """Return False if the server does not offer what was asked for."""
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", f"--depth={depth}")
        done = self.git.run("fetch", *options, "--", self.transport.remote, *refspecs)
        if done.status and not _NOT_OFFERED.search(done.messages):
            raise self.transport.failure(done.messages)
        return not done.status

    def _commit(self, name: str) -> str:
        found = self.git.run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}").output.decode().strip()
        return found if HASH.fullmatch(found) else ""
