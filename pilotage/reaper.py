"""Cleans up after a parent that had no chance to, such as one killed with SIGKILL.

The parent holds the other end of this program's standard input, and writes a line whenever what would need cleaning
up changes. However the parent ends, the system closes that pipe. Run as a script, on the standard library alone.
"""

import contextlib
import json
import os
import shutil
import signal
import sys
import time


def reap() -> None:
    groups: list[int] = []
    folder: str | None = None
    for line in sys.stdin:
        groups, folder = json.loads(line)
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    if folder:
        time.sleep(1)  # Processes that other reapers are killing may still be writing there.
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    reap()
