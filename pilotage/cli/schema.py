"""`pilotage schema`: JSON Schemas for editors."""

import click

from pilotage.project.json_schemas import json_schema_text
from pilotage.project.schema.kinds import KINDS


@click.command()
@click.argument("kind", metavar="[KIND]", required=False, type=click.Choice(list(KINDS), case_sensitive=False))
def schema(kind: str | None) -> None:
    """Print the JSON Schema of a project's documents.

    KIND is Project, Template, Cluster, Group, Node, NodeList, NodeProfile or Policy. Without it, the schema takes any.
    """
    click.echo(json_schema_text(kind), nl=False)
