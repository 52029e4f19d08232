"""Sitting out the short rests that a host asks for. A long one fails the lookup."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from pilotage.remote.rests import RestingError

LONGEST_WAIT_SECONDS = 5
MOST_WAITS = 2

T = TypeVar("T")


def patiently(ask: Callable[[], T]) -> T:
    for _ in range(MOST_WAITS):
        try:
            return ask()
        except RestingError as error:
            wait = (error.until - datetime.now(UTC)).total_seconds()
            if wait > LONGEST_WAIT_SECONDS:
                raise
            time.sleep(max(wait, 0))
    return ask()
