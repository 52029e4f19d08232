"""`pilotage programs`: installs outside programs ahead of need, as for an image or a machine that will go offline."""

import click

from pilotage.programs import PROGRAMS, locate


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1, type=click.Choice(list(PROGRAMS)))
def programs(names: tuple[str, ...]) -> None:
    """Show which outside programs are used, installing those that are missing."""
    for name in names or PROGRAMS:
        click.echo(f"{name:<24} {locate(name)}")
