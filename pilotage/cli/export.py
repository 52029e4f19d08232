"""`pilotage export`: the files that other programs need for a cluster."""

from pathlib import Path

import click

from pilotage.cli.projects import open_project, refresh_option
from pilotage.project.k0s import k0sctl_file
from pilotage.project.resolving import resolve_cluster
from pilotage.sign_in.gathering import PROVIDERS, download


@click.command()
@click.argument("program", type=click.Choice(["k0sctl", *PROVIDERS]))
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cluster", "cluster_name", metavar="NAME", required=True, help="The cluster's name, or its code.")
@refresh_option
def export(program: str, folder: Path, cluster_name: str, refresh: bool) -> None:
    """Print k0sctl.yaml, Authelia's configuration or an Authentik blueprint. Secrets are placeholders."""
    project = open_project(folder, refresh=refresh)
    cluster = project.cluster(cluster_name)
    text = k0sctl_file(cluster) if program == "k0sctl" else download(resolve_cluster(project, cluster.name), program)
    for note in project.warnings:
        click.echo(note, err=True)
    click.echo(text.encode(), nl=False)
