"""Lets `python -m pilotage` stand for the `pilotage` command, which is how it starts its own children."""

from pilotage.cli.main import main

main(prog_name="pilotage")
