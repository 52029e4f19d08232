"""Reading a preview's files in a worker, and queueing a plan of them for each cluster.

Only the preview's own rows are written: no revision, source, snapshot, build, inventory or secret's state.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.base import broker, failures
from apps.base.errors import ConflictError
from apps.base.timing import claim_expiry, heartbeat
from apps.clusters.models import Cluster
from apps.plans.models import Plan, Preview
from apps.plans.queueing import queue_plan
from apps.projects.contents import store_tree, stored_tree
from apps.projects.fetching import fetch_anew, git_origin_at
from apps.projects.gathering import gather
from pilotage.project import model
from pilotage.wording import listed

MOST_ATTEMPTS = 3


class Outcome(NamedTuple):
    preview: Preview
    plans: list[Plan]

    @property
    def status(self) -> str:
        if self.preview.due_at:
            return "queued"
        if any(plan.status in Plan.WORKING for plan in self.plans):
            return "planning"
        return "failed" if self.preview.error or any(plan.error or plan.skipped for plan in self.plans) else "done"


def outcomes(previews: Iterable[Preview]) -> list[Outcome]:
    previews = list(previews)
    plans: dict[int | None, list[Plan]] = defaultdict(list)
    for plan in Plan.with_previews.filter(preview__in=previews).select_related("cluster").order_by("cluster__name"):
        plans[plan.preview_id].append(plan)
    return [Outcome(each, plans[each.pk]) for each in previews]


def resume_overdue() -> None:
    overdue = Preview.objects.filter(due_at__lt=timezone.now())
    error = f"{MOST_ATTEMPTS} workers stopped while reading these files. See their logs, and their memory."
    for pk, attempts in list(overdue.values_list("pk", "attempts")):
        if attempts >= MOST_ATTEMPTS:
            overdue.filter(pk=pk).update(due_at=None, error=error)
        elif overdue.filter(pk=pk).update(due_at=claim_expiry()):
            broker.send("preview", pk)


def start(preview_id: int) -> None:
    unread = Preview.objects.filter(pk=preview_id, due_at__isnull=False)
    if not unread.update(attempts=F("attempts") + 1, due_at=claim_expiry()):
        return
    preview = Preview.objects.select_related("project").get(pk=preview_id)
    try:
        with heartbeat(lambda: unread.update(due_at=claim_expiry())):
            files, origins = _read(preview)
        clusters, notices = _clusters(preview, files)
        warnings = [each.as_dict() for each in files.warnings[: failures.MOST_PROBLEMS]]
        with transaction.atomic():
            digest = store_tree(files.tree)
            if unread.update(due_at=None, digest=digest, origins=origins, notices=notices, problems=warnings):
                for cluster in clusters:
                    queue_plan(cluster, purpose=Plan.Purpose.PREVIEW, preview=preview, created_by=preview.created_by)
    except Exception as error:
        message, problems = failures.describe(error, preview)
        unread.update(due_at=None, error=message, problems=problems)


def _read(preview: Preview) -> tuple[model.Project, list[dict[str, str]]]:
    project, origins = preview.project, []
    if preview.kind:
        origin = git_origin_at(project, preview.kind, preview.ref)
        if origin is None:
            raise ConflictError(f"{project} no longer follows a git repository. Upload the files to preview them.")
        row, tree, _ = fetch_anew(project, origin, is_own=True)
        origins.append(row.described(""))
    else:
        tree = stored_tree(preview.digest)
    gathered = gather(project, tree)
    return gathered.files, origins + gathered.origins


def _clusters(preview: Preview, files: model.Project) -> tuple[list[Cluster], list[str]]:
    """Return the clusters that can be planned, and a sentence on each group of the others."""
    rows = list(preview.project.clusters.select_related("connection").defer("connection__credentials"))
    asked = [row for row in rows if not preview.clusters or row.name in preview.clusters]
    declared = [row for row in asked if row.declared_name in files.clusters]
    groups = {
        "New in these files, so there is nothing to compare with": sorted(
            files.clusters.keys() - {row.declared_name for row in rows}
        ),
        "Not in these files, so they would be orphaned and left as they are": [
            row.name for row in asked if row.declared_name not in files.clusters and not row.orphaned
        ],
        "Not connected, and so not compared": [row.name for row in declared if not row.connected],
        "Given another environment, which would wait for an admin": [
            row.name
            for row in declared
            if (files.clusters[row.declared_name].document.metadata.environment or "") != row.declared_environment
        ],
    }
    notices = [f"{words}: {listed(names, most=20)}." for words, names in groups.items() if names]
    return [row for row in declared if row.connected], notices
