"""Fetching one remote base, by the same rules and with the same credentials as any source."""

import base64
import re
from dataclasses import dataclass, replace
from typing import ClassVar
from urllib.parse import unquote

from pydantic import ValidationError

from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.remote.registry import digest_of
from pilotage.remote.web import RemoteError, Web, parse_url
from pilotage.sources import limits
from pilotage.sources.bases.names import Kind, RemoteBase
from pilotage.sources.bases.repository import read_base
from pilotage.sources.fetched import Fetched
from pilotage.sources.git import GitOrigin
from pilotage.sources.git.clone import cloning
from pilotage.sources.git.names import HASH, Address, check_ref, folder_of
from pilotage.sources.git.refs import PREFIXES, Refs
from pilotage.sources.http import looks_like_page, validator_of
from pilotage.sources.limits import SourceError
from pilotage.sources.origin import Origin, host_of
from pilotage.sources.tree import Tree

# A user with no password is a token, as GitHub takes them, or only a name, as Azure and Bitbucket write their URLs.
_SHORTEST_TOKEN = 32
_SHORT_HASH = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class BaseOrigin(Origin):
    """A repository's files keep their paths, and a lone file lies at the root. A mark says which of the two it was."""

    type: ClassVar[str] = "base"

    base: RemoteBase

    @property
    def address(self) -> str:
        return self.base.address

    @property
    def ref_shown(self) -> str:
        ref = "".join(filter(str.isprintable, self.base.ref))
        return f"ref {ref[:100] if self.is_mutable else ref[:10]}" if ref and "git" in self.base.kinds else ""

    @property
    def host(self) -> str:
        return host_of(self.address) or self._repository.host

    @property
    def is_mutable(self) -> bool:
        """A tag counts, since kustomize and Flux follow one that moves."""
        return not HASH.fullmatch(self.base.ref.lower())

    @property
    def _repository(self) -> GitOrigin:
        return GitOrigin(self.base.repository, "branch", self.base.ref)

    def commit_url(self, commit: str) -> str:
        return self._repository.commit_url(commit)

    def check(self) -> None:
        if self.base.kinds == ("git",):
            Address.of(self.base.repository)
            folder_of(self.base.path)
        else:
            parse_url(self.base.url)

    def fetch(self, access: Access, mark: str = "", *, as_project: bool = False) -> Fetched | None:
        self.check()
        known, _, last = mark.partition(" ")
        access, causes = self._signed_in(access), {}
        for kind in [each for each in self.base.kinds if each == known] or self.base.kinds:
            try:
                return self._fetch(kind, access, last)
            except (RemoteError, SourceError) as error:
                causes[kind] = error
        if len(causes) == 1:
            raise causes.popitem()[1]
        raise SourceError(f"As a git repository: {causes['git']} As a file: {causes['file']}")

    def _fetch(self, kind: Kind, access: Access, last: str) -> Fetched | None:
        return self._from_git(access, last) if kind == "git" else self._from_web(access, last)

    def _signed_in(self, access: Access) -> Access:
        """What the URL holds goes before any stored credential, and like one never reaches an argument or a message."""
        user, colon, password = self.base.signed_in.partition(":")
        if not colon and len(user) < _SHORTEST_TOKEN:
            return access
        basic = base64.b64encode(f"{unquote(user)}:{unquote(password)}".encode()).decode()
        address = self.address if self.base.kinds == ("file",) else self.base.repository
        try:
            own = Credential(name="in the URL", address=address, headers={"Authorization": f"Basic {basic}"})
        except ValidationError:
            raise SourceError("The URL's password cannot be used. Remove it, and store a credential.") from None
        return replace(access, credentials=(own, *access.credentials))

    def _from_git(self, access: Access, last: str) -> Fetched | None:
        folder = folder_of(self.base.path) or "."
        with cloning(Address.of(self.base.repository), self.base.repository_shown, access) as clone:
            refs = clone.transport.refs()
            kind, name = self._resolve(refs)
            if last and (last.startswith(name) if kind == "commit" else refs.get(kind, name) == last):
                return None
            commit = clone.fetch(refs, kind, name)
            tree = read_base(clone.git, commit, folder)
            return Fetched(tree, f"git {commit}", commit, commit, *clone.describe(commit))

    def _resolve(self, refs: Refs) -> tuple[str, str]:
        """As for git, a tag beats a branch of the same name, and both beat a short hash."""
        ref, repository = self.base.ref, self.base.repository_shown
        if not self.is_mutable:
            return "commit", ref.lower()
        if ref in ("", "HEAD"):
            if not refs.get("branch", refs.default):
                raise SourceError(f"{repository} has no default branch. Push one, or add ?ref=NAME to the URL.")
            ref = PREFIXES["branch"] + refs.default
        for full in (ref, f"refs/{ref}", PREFIXES["tag"] + ref, PREFIXES["branch"] + ref):
            if full in refs.hashes:
                kind = "tag" if full.startswith(PREFIXES["tag"]) else "branch"
                check_ref(kind, name := full.removeprefix(PREFIXES[kind]))
                return kind, name
        if _SHORT_HASH.fullmatch(ref.lower()):
            return "commit", ref.lower()
        raise SourceError(f"{repository} has no branch or tag {ref[:100]!r}. Push it, or correct the URL's ref.")

    def _from_web(self, access: Access, last: str) -> Fetched | None:
        url, name = parse_url(self.base.url), self.base.file_name
        version, _, validator = last.partition(" ")
        condition = dict([validator.split(": ", 1)]) if validator else {}
        with Web(access) as web, web.open(url, headers=condition, private=web.credential_headers(url)) as answer:
            if answer.status == 304 and condition:
                return None
            if answer.status != 200:
                raise answer.refusal()
            content = answer.read(limits.MAX_FILE_BYTES)
        if looks_like_page(content) and not name.lower().endswith((".html", ".htm")):
            raise SourceError(
                f"{self.address} gave a web page, such as a login page. "
                "Give the direct link to the raw file and, if it is private, store a credential for it."
            )
        digest = digest_of(content)
        if digest == version:
            return None
        return Fetched(Tree({name: content}), f"file {digest} {validator_of(answer)}", digest)
