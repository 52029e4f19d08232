"""The task takes an id, and is safe to deliver twice."""

from celery import shared_task

from apps.imports import working


@shared_task(name="imports.work")
def work(import_id: int) -> None:
    working.work(import_id)
