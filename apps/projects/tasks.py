"""Each task takes an id, and is safe to deliver twice."""

from celery import shared_task

from apps.projects import syncing


@shared_task(name="projects.sync")
def sync(project_id: int) -> None:
    syncing.sync(project_id)
