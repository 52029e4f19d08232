"""The files of the OCI artifact that an export points to.

It holds what the builds read, and none of the project's own documents, in which sensitive values are written. Clusters
that pull from one repository may follow one tag, so they get one artifact, whichever of them is published.
"""

from pilotage.errors import PilotageError
from pilotage.flux.contents import finished_build, own_files
from pilotage.flux.exporting import about
from pilotage.flux.model import FluxError, Limit
from pilotage.flux.releases import written_out
from pilotage.flux.source import oci_of, sharing_repository
from pilotage.flux.units import Unit, units_of
from pilotage.project.model import Cluster, Project
from pilotage.project.resolving import resolve_cluster
from pilotage.render.cache import BuildCache
from pilotage.render.inputs import Role
from pilotage.sources.tree import Tree

# With no pattern at all, source-controller drops pictures, archives and more, which a generator may read.
_IGNORED = {".sourceignore": b"/.sourceignore\n"}


def artifact_files(project: Project, cluster: Cluster, cache: BuildCache) -> Tree:
    units = _units(project, cluster)
    files: dict[str, bytes] = {}
    verbatim: dict[str, bytes] = {}
    for _, (owner, unit) in sorted(units.items()):
        try:
            with about(unit):
                finished = finished_build(project.tree, unit, cache)
                files |= finished.files
                for source in own_files(project.tree, unit.spec, finished, cache) or ():
                    files |= dict(source.contents())
                    # What one build reads as a manifest, another may copy into a ConfigMap, byte for byte.
                    copied = {path: file for path, (file, role) in source.files.items() if role is Role.DATA}
                    verbatim |= {path: project.tree[file] for path, file in copied.items()}
        except PilotageError as error:
            if owner is cluster:
                raise
            raise FluxError(f"The cluster {owner.name} pulls from the same repository. {error}") from None
    return Tree(files | verbatim | _IGNORED)


def artifact_warnings(project: Project, cluster: Cluster) -> list[Limit]:
    return [each for _, unit in _units(project, cluster).values() for each in written_out(project.tree, unit)]


def _units(project: Project, cluster: Cluster) -> dict[str, tuple[Cluster, Unit]]:
    """Return one for each finished build, with the first cluster that has it."""
    oci_of(cluster)
    units: dict[str, tuple[Cluster, Unit]] = {}
    for each in (cluster, *sharing_repository(project, cluster)):
        for unit in units_of(project, resolve_cluster(project, each.name)):
            units.setdefault(unit.built_folder, (each, unit))
    return units
