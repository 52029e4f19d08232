"""Where a project, or some of its templates, is fetched from."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from pilotage.project.scalars import period_seconds
from pilotage.project.schema.base import Matches, Model, Name, Period

if TYPE_CHECKING:
    from pilotage.sources.origin import Origin


class GitRef(Model):
    """Exactly one of a branch, a tag and a commit."""

    branch: str | None = None
    """A branch, which is fetched again after the source's `ttl`."""
    tag: str | None = None
    """A tag."""
    commit: str | None = None
    """A commit's hash."""

    @model_validator(mode="after")
    def _one_ref(self) -> Self:
        self.require_one_of("branch", "tag", "commit")
        return self


class GitSource(Model):
    url: str
    """The repository's address."""
    ref: GitRef
    """What to check out."""
    path: str | None = None
    """The folder in the repository that holds the files."""


class HttpSource(Model):
    url: str
    """The address of a tar, tar.gz or zip archive."""
    checksum: Annotated[str, Matches(r"([A-Za-z0-9-]+:)?[0-9a-fA-F]+", "algorithm:hex, or a bare SHA-256")] | None = (
        None
    )
    """The archive's checksum, as `algorithm:hex` or a bare SHA-256."""
    headers: dict[str, str] = Field(default={}, repr=False)
    """Headers to send with the request."""


class OciSource(Model):
    registry: str
    """The registry's host."""
    repository: str
    """The repository in the registry."""
    tag: str | None = None
    """The artifact's tag."""
    digest: str | None = None
    """The artifact's digest, which beats the tag."""
    public_key: str | None = None
    """A cosign public key, as PEM. An artifact that it has not signed is refused."""

    @model_validator(mode="after")
    def _tag_or_digest(self) -> Self:
        if self.tag is None and self.digest is None:
            raise ValueError("needs a tag or a digest")
        return self


class Source(Model):
    """Exactly one of `git`, `http` and `oci`."""

    ttl: Period = "1h"
    """How long a copy of a source that can change is kept."""
    git: GitSource | None = None
    """A git repository."""
    http: HttpSource | None = None
    """An archive on a web server."""
    oci: OciSource | None = None
    """An artifact in a registry."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        self.require_one_of("git", "http", "oci")
        return self

    @property
    def ttl_seconds(self) -> float:
        return period_seconds(self.ttl)

    @property
    def origin(self) -> "Origin":
        # Imported here because most projects have no source, and should not wait for an HTTP client to load.
        from pilotage.sources.git import GitOrigin
        from pilotage.sources.http import HttpOrigin
        from pilotage.sources.oci import OciOrigin

        if git := self.git:
            ((kind, ref),) = git.ref.model_dump(exclude_none=True).items()
            return GitOrigin(git.url, kind, ref, git.path or "")  # type: ignore[arg-type]  # A field's name.
        if oci := self.oci:
            return OciOrigin(oci.registry, oci.repository, oci.tag or "", oci.digest or "", oci.public_key or "")
        assert self.http
        return HttpOrigin(self.http.url, self.http.checksum or "", self.http.headers)


class TemplateSource(Source):
    """Templates kept outside the project, in exactly one of `git`, `http` and `oci`."""

    name: Name
    """The source's name."""
