"""A remote reference, read as kustomize reads it. This reaches nothing, and loads no HTTP client.

The forms are those of api/internal/git/repospec.go in https://github.com/kubernetes-sigs/kustomize.
"""

import hashlib
import posixpath
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, Self
from urllib.parse import parse_qs, unquote

if TYPE_CHECKING:
    from pilotage.sources.bases.origin import BaseOrigin

Kind = Literal["git", "file"]

# How the name of a remote base ends, and that of no template source.
NAME_ENDING = "~[0-9a-f]{16}$"

_URL = re.compile(r"(?P<scheme>https?|ssh)://(?:(?P<user>[^/]*)@)?(?P<host>[^/@]+)(?:/(?P<path>.*))?", re.I)
_SCP_LIKE = re.compile(r"(?P<user>[a-z][a-z0-9-]*)@(?P<host>[\w.-]+)[:/](?P<path>.+)", re.I | re.A)
_GITHUB = re.compile(
    r"(?:(?P<scheme>https?|ssh)://)?(?:(?P<user>[^/@]*)@)?github\.com(?:/|:(?(scheme)(?!\d+/)))(?P<path>.+)", re.I
)
_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", re.I | re.A)
_REPOSITORY_ENDS = (
    re.compile(r"((?:.*?/)?_git/[^/]+)(.*)"),
    re.compile(r"(.+?)//(.*)"),
    re.compile(r"(.+?\.git)(/.*|)"),
)
_OWNER_AND_NAME = re.compile(r"([^/]+/[^/]+)(.*)")
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_MAX_LENGTH = 4096


def is_base(source: str) -> bool:
    """Whether a source's name is that of a remote base."""
    return bool(re.search(NAME_ENDING, source))


@dataclass(frozen=True)
class RemoteBase:
    """`text` is as the kustomization writes it. It and `signed_in`, the URL's user and password, may be secret.

    `kinds` is what it may be, the likelier first: as for kustomize, some URLs tell only once they are asked.
    """

    ttl: ClassVar[str] = "1h"
    ttl_seconds: ClassVar[float] = 3600

    text: str = field(repr=False)
    kinds: tuple[Kind, ...]
    url: str = field(repr=False)
    signed_in: str = field(repr=False)
    repository: str
    path: str
    ref: str

    @classmethod
    def of(cls, text: str) -> Self | None:
        """Return None for text that is no remote reference, or one of a kind that is never fetched."""
        is_forced = text[:5].lower() == "git::"
        address, _, query = text[5 if is_forced else 0 :].partition("#")[0].partition("?")
        if len(text) > _MAX_LENGTH or not text.isprintable() or " " in text or not (parts := _split(address)):
            return None
        start, signed_in, path = parts
        asked = parse_qs(query)
        ref = (asked.get("ref") or asked.get("version") or [""])[0]
        marked = next(filter(None, (end.fullmatch(path) for end in _REPOSITORY_ENDS)), None)
        split = marked or _OWNER_AND_NAME.fullmatch(path)
        kinds: tuple[Kind, ...]
        if is_forced or marked or not address.lower().startswith("http"):
            kinds = ("git",)
        elif not split or path.lower().endswith(_MANIFEST_SUFFIXES):
            kinds = ("file",)
        else:
            kinds = ("git", "file") if ref else ("file", "git")
        repository, folder = split.groups() if split else (path, "")
        url = f"{start}{path}?{query}".removesuffix("?")
        return cls(text, kinds, url, signed_in, start + repository, posixpath.normpath(f"./{folder}"), ref)

    @property
    def name(self) -> str:
        """Names it among a project's sources. Spellings of one place share it, whatever their credentials."""
        is_file = "file" in self.kinds
        label = self.file_name if self.kinds == ("file",) else re.split("[/:]", self.repository)[-1]
        label = re.sub(r"[^\w.-]", "-", label.removesuffix(".git"), flags=re.A)[:40].lstrip(".")
        identity = ascii([self.url] if is_file else [self.repository, self.path, self.ref])
        return f"{label}~{hashlib.sha256(identity.encode()).hexdigest()[:16]}"

    @property
    def file_name(self) -> str:
        """What a file is called here, and so its key in a generated ConfigMap."""
        last = unquote(self.url.partition("?")[0].rstrip("/").rpartition("/")[2])
        return re.sub(r"[^\w.-]", "-", last, flags=re.A)[-200:].strip(".") or "file"

    @property
    def address(self) -> str:
        """Safe to show: it has no user, password or query."""
        if "file" in self.kinds:
            return self.url.partition("?")[0][:300]
        return (self.repository_shown + ("" if self.path == "." else f"//{self.path}"))[:300]

    @property
    def repository_shown(self) -> str:
        return re.sub(r"^(ssh://)?[^/:@]*@", r"\1", self.repository)

    @property
    def origin(self) -> "BaseOrigin":
        from pilotage.sources.bases.origin import BaseOrigin

        return BaseOrigin(self)


def _split(address: str) -> tuple[str, str, str] | None:
    """Return all that comes before the path, the user and password of a web address, and the path."""
    match = _GITHUB.fullmatch(address) or _URL.fullmatch(address) or _SCP_LIKE.fullmatch(address)
    if match is None:
        return None
    parts = match.groupdict("")
    scheme, user, host = parts.get("scheme", "").lower(), parts["user"], parts.get("host", "github.com").lower()
    if not _HOST.fullmatch(host):
        return None
    if scheme == "ssh" or (user and not scheme):
        login = f"{user.partition(':')[0]}@" if user else ""
        return f"ssh://{login}{host}/" if scheme else f"{login}{host}:", "", parts["path"]
    return f"{'https' if match.re is _GITHUB else scheme}://{host}/", user, parts["path"]
