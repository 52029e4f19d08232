"""A cluster's export to Flux, from the revision that it runs and with the overrides set in Pilotage."""

import time

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.base.errors import ActionError, ConflictError
from apps.clusters.inputs import inputs_of
from apps.clusters.models import Cluster
from apps.projects.contents import StoredBuilds, project_of, renderer_of
from pilotage.flux.exporting import export_cluster
from pilotage.flux.model import Export, FluxError
from pilotage.flux.source import checked_tag
from pilotage.render.result import RenderError

BUILD_SECONDS = 5.0


class UnfinishedError(ActionError):
    status = 503
    code = "export_unfinished"


def export_flux(user: User, cluster: Cluster, tag: str = "") -> Export:
    """It holds no text of a Secret's values or a chart's, so a viewer may have it."""
    require(user, Right.VIEW, cluster)
    tag, inputs, builds = tag and checked_tag(tag), inputs_of(cluster), _TimedBuilds()
    project, renderer = project_of(inputs.revision), renderer_of(inputs.revision)
    try:
        return export_cluster(project, inputs.cluster, renderer, builds, tag, pace=builds.stop_if_late)
    except (FluxError, RenderError) as error:
        raise ConflictError(str(error), code="not_exportable") from None


class _TimedBuilds(StoredBuilds):
    """One request's use of the stored builds. It stops only once it has added to them, so that asking again gets on."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + BUILD_SECONDS
        self._has_added = False

    def put(self, key: str, output: bytes) -> None:
        super().put(key, output)
        self._has_added = True

    def stop_if_late(self) -> None:
        if self._has_added and time.monotonic() >= self._deadline:
            raise UnfinishedError("The export is not finished yet. What has been built is kept, so ask again to go on.")
