"""kustodian.yaml: the project, its defaults and its template sources."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pilotage.project.schema.base import Document, Duration, Matches, Metadata, Model, Name, Namespace


class Defaults(Model):
    """Key by key, a cluster's defaults beat the project's."""

    flux_namespace: Namespace = "flux-system"
    """The namespace of the Flux objects in a Flux export."""
    oci_repository_name: str = "kustodian-oci"
    """The name of the Flux source in a Flux export."""
    oci_registry_secret_name: str = "kustodian-oci-registry"
    """The Secret with which Flux pulls the project."""
    flux_reconciliation_interval: Duration = "10m"
    """How often Flux reconciles."""
    flux_reconciliation_timeout: Duration = "5m"
    """How long a kustomization may take to become healthy, unless it has a `timeout`."""
    flux_reconciliation_retry_interval: Duration = "1m"
    """The pause before a failed kustomization is tried again, unless it has a `retry_interval`."""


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
    """The folder in the repository that holds the templates."""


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

    @model_validator(mode="after")
    def _tag_or_digest(self) -> Self:
        if self.tag is None and self.digest is None:
            raise ValueError("needs a tag or a digest")
        return self


class TemplateSource(Model):
    """Templates kept outside the project, in exactly one of `git`, `http` and `oci`."""

    name: Name
    """The source's name."""
    ttl: Annotated[str, Matches(r"[0-9]+[mhd]", "a number of minutes, hours or days, such as 30m, 1h or 7d")] = "1h"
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


class ProjectSpec(Model):
    template_sources: tuple[TemplateSource, ...] = ()
    """Where templates come from, besides the `templates` folder."""
    defaults: Defaults = Field(default_factory=Defaults)
    """Defaults for every cluster."""


class ProjectDocument(Document):
    """The file kustodian.yaml, which marks the root of a project."""

    kind: Literal["Project"]
    """The kind of document."""
    metadata: Metadata
    """The project's name."""
    spec: ProjectSpec = Field(default_factory=ProjectSpec)
    """Template sources and defaults."""
