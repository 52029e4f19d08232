"""A project's folder with its template sources, for the commands that need no server."""

from pathlib import Path

import click

from pilotage.project.gathering import gather_trees
from pilotage.project.loading import declared_sources, load_project
from pilotage.project.model import Project
from pilotage.project.mounts import mounted
from pilotage.project.schema.sources import TemplateSource
from pilotage.sources.folder import read_folder
from pilotage.sources.tree import Tree

refresh_option = click.option(
    "--refresh", is_flag=True, help="Fetch template sources that can change, whatever their TTL."
)


def open_project(folder: Path, *, refresh: bool = False) -> Project:
    tree = read_folder(folder)
    if not (sources := declared_sources(tree)):
        return load_project(tree)
    # Imported here because most projects have no source, and should not wait for an HTTP client to load.
    from pilotage.local import source_cache
    from pilotage.local.credentials import local_access

    access = local_access()

    def get(source: TemplateSource) -> Tree:
        files, failure = source_cache.tree_of(source, access, refresh=refresh)
        if failure:
            click.echo(f"warning: The last copy of the source '{source.name}' is used. {failure}", err=True)
        return files

    trees, unfetched = gather_trees(sources, get)
    return load_project(mounted(tree, trees), unfetched)
