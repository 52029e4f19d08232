"""`pilotage policy`: writing, checking, packing and running policies."""

import click

from pilotage.cli.policy.authoring import init, test
from pilotage.cli.policy.build import build
from pilotage.cli.policy.check import check
from pilotage.cli.policy.serve import serve


@click.group(commands=[init, check, test, build, serve])
def policy() -> None:
    """Write, check, pack and run policies."""
