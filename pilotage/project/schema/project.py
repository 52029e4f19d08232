"""kustodian.yaml: the project, its defaults and its template sources."""

from typing import Literal

from pydantic import Field

from pilotage.project.schema.base import Document, Duration, Metadata, Model, Namespace
from pilotage.project.schema.sources import TemplateSource
from pilotage.sources.limits import MAX_TEMPLATE_SOURCES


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


class ProjectSpec(Model):
    template_sources: tuple[TemplateSource, ...] = Field(default=(), max_length=MAX_TEMPLATE_SOURCES)
    """Where templates come from, besides the `templates` folder."""
    defaults: Defaults = Field(default_factory=Defaults)
    """Defaults for every cluster."""
    ignore: tuple[str, ...] = ()
    """Files and folders, from the root, that hold none of the project's own documents. Builds still read them."""


class ProjectDocument(Document):
    """The file kustodian.yaml, which marks the root of a project."""

    kind: Literal["Project"]
    """The kind of document."""
    metadata: Metadata
    """The project's name."""
    spec: ProjectSpec = Field(default_factory=ProjectSpec)
    """Template sources and defaults."""
