"""A cluster's export to Flux, from the revision that it runs and with the overrides set in Pilotage."""

from functools import lru_cache

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.base.errors import ConflictError
from apps.clusters.inputs import inputs_of
from apps.clusters.models import Cluster
from apps.projects.contents import project_of, renderer_of
from pilotage.flux.exporting import export_cluster
from pilotage.flux.model import Export, FluxError
from pilotage.flux.source import checked_tag
from pilotage.render.cache import MemoryCache
from pilotage.render.result import RenderError


def export_flux(user: User, cluster: Cluster, tag: str = "") -> Export:
    """It holds no secret's value and nothing that a plan would not show, so a viewer may have it."""
    require(user, Right.VIEW, cluster)
    tag, inputs = tag and checked_tag(tag), inputs_of(cluster)
    revision = inputs.revision
    try:
        return export_cluster(
            project_of(revision), inputs.cluster, renderer_of(revision), _builds(revision.digest), tag
        )
    except (FluxError, RenderError) as error:
        raise ConflictError(str(error), code="not_exportable") from None


@lru_cache(2)
def _builds(_revision: str) -> MemoryCache:
    """These builds change with the values, so they are kept for the downloads that follow a page, and not stored."""
    return MemoryCache()
