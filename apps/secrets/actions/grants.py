"""Which projects may read through a connector."""

from collections.abc import Sequence
from typing import NamedTuple

from apps.base.errors import ActionError
from apps.clusters.models import Environment
from apps.projects.models import Project
from apps.secrets.actions.widening import harmless
from apps.secrets.models import Connector, ConnectorGrant
from pilotage.secrets.connectors.sops import SopsConnector
from pilotage.secrets.references import Address, parse


class Grant(NamedTuple):
    project: Project
    environment: Environment | None = None
    paths: Sequence[str] = ()


def grants_to(connector: Connector, projects: Sequence[Project]) -> list[Grant]:
    """A project that has grants keeps them, with their limits. Any other gets all of the connector."""
    rows = ConnectorGrant.objects.filter(connector=connector, project__in=projects)
    kept = [Grant(row.project, row.environment, row.paths) for row in rows.select_related("project", "environment")]
    granted = {grant.project for grant in kept}
    return [*kept, *(Grant(project) for project in projects if project not in granted)]


def store_grants(connector: Connector, grants: Sequence[Grant]) -> None:
    """The caller has locked the projects, and indexes their clusters afterwards."""
    rows = {}
    for project, environment, paths in grants:
        _check_paths(connector, project, paths)
        row = ConnectorGrant(connector=connector, project=project, environment=environment, paths=list(paths))
        rows[project, environment, tuple(paths)] = row
    with harmless(connector, list(rows.values())):
        connector.grants.all().delete()
        ConnectorGrant.objects.bulk_create(rows.values())


def _check_paths(connector: Connector, project: Project, paths: Sequence[str]) -> None:
    if paths and connector.type == SopsConnector.name:
        raise ActionError(
            f"Paths cannot limit what {project} decrypts with a SOPS connector, since a project names its own files. "
            "Give no paths, and use one key, in a connector of its own, for each project or environment."
        )
    for path in paths:
        if not parse(Address, {"path": path}, f"A path granted to {project}").path.strip():
            raise ActionError(f"A path granted to {project} is empty. Remove it, or give no paths to grant all.")
