"""Each task takes an id, and is safe to deliver twice."""

from celery import shared_task

from apps.plans import applying, checking, planning, previewing, seals, sweeping
from apps.policies import scanning
from apps.secrets import refreshing


@shared_task(name="plans.plan")
def plan(plan_id: int) -> None:
    planning.make_plan(plan_id)


@shared_task(name="plans.apply")
def apply(plan_id: int) -> None:
    applying.take_turn(plan_id)


@shared_task(name="plans.check")
def check(cluster_id: int) -> None:
    checking.check_cluster(cluster_id)


@shared_task(name="plans.preview")
def preview(preview_id: int) -> None:
    previewing.start(preview_id)


@shared_task(name="plans.refresh")
def refresh(connector_id: int) -> None:
    refreshing.refresh(connector_id)


@shared_task(name="plans.scan")
def scan(cluster_id: int) -> None:
    scanning.scan_cluster(cluster_id, seals.read)


@shared_task(name="plans.sweep")
def sweep() -> None:
    sweeping.sweep()
