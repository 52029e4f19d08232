"""`pilotage upload`: sends a project's folder to a server."""

from pathlib import Path

import click

from pilotage.cli.api import Api, server_options
from pilotage.project.loading import load_project
from pilotage.sources.folder import read_folder


def _bindings(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    bindings = {}
    for pair in pairs:
        declared, _, name = pair.partition("=")
        if not (declared and name):
            raise click.BadParameter(f"{pair!r} is not of the form DECLARED=NAME.")
        bindings[declared] = name
    return bindings


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--project", "name", metavar="NAME", help="The project on the server. By default, the name in the files.")
@click.option(
    "--bind",
    metavar="DECLARED=NAME",
    multiple=True,
    callback=_bindings,
    help="Store a cluster under another name, when another project holds its own.",
)
@click.option("--message", "-m", default="", help="A note to keep with the revision.")
@server_options
def upload(folder: Path, name: str | None, bind: dict[str, str], message: str, url: str, token: str) -> None:
    """Upload a project, creating it on the server if it is new."""
    # Checked here as well as there, so that a broken folder never leaves an empty project on the server.
    project = load_project(read_folder(folder))
    for warning in project.warnings:
        click.echo(warning, err=True)
    name = name or project.name
    with Api(url, token) as api:
        api.upload(name, project.tree, message=message, bind=bind)
    clusters = ", ".join(sorted(bind.get(cluster, cluster) for cluster in project.clusters)) or "none"
    click.echo(f"Uploaded {name} to {api.url}. Clusters: {clusters}.")
