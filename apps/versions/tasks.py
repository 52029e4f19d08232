"""Each task takes an id, and is safe to deliver twice."""

from celery import shared_task

from apps.versions import checking


@shared_task(name="versions.look_up")
def look_up(host_id: int) -> None:
    checking.check_host(host_id)
