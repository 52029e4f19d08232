#!/usr/bin/env python
"""Django's usual entry point, for a checkout. It is the same as `pilotage manage`."""

import sys

from pilotage.cli.main import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]], prog_name="pilotage")
