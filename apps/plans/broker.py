"""Handing work to the workers. A message only hurries things: whatever is due in the database is sent again."""

import logging
from typing import Literal

from celery import current_app
from django.db import transaction
from kombu.exceptions import OperationalError

log = logging.getLogger(__name__)

Work = Literal["plan", "apply", "check", "refresh"]


def send(work: Work, row_id: int, *, delay: float | None = None) -> None:
    """Queue a task once the present transaction commits. Plans and applies each have a queue of their own."""
    queue = "check" if work == "refresh" else work

    def publish() -> None:
        try:
            current_app.send_task(f"plans.{work}", [row_id], queue=queue, countdown=delay, ignore_result=True)
        except OperationalError:
            log.warning("Redis is unreachable, so %s %s waits for the next sweep", work, row_id)

    transaction.on_commit(publish)
