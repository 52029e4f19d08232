"""Source rows and their revisions, kept in step with what is fetched and what the project runs on."""

from datetime import datetime

from django.db.models import F
from django.utils import timezone

from apps.base.timing import from_now
from apps.projects.contents import store_tree
from apps.projects.fetching import Copy
from apps.projects.gathering import Gathered
from apps.projects.models import Project, Source, SourceRevision
from pilotage.project.schema import sources as schema
from pilotage.sources.bases.names import RemoteBase
from pilotage.sources.bases.references import Named

SHORTEST_TTL_SECONDS = 10


def settings_of(spec: schema.Source | Named) -> dict[str, object]:
    if isinstance(spec, Named):
        return {"base": {"url": spec.base.text, "named_in": spec.file}}
    return spec.model_dump(mode="json", exclude_none=True, exclude={"name"})


def next_refresh(spec: schema.Source | RemoteBase) -> datetime | None:
    return from_now(max(spec.ttl_seconds, SHORTEST_TTL_SECONDS)) if spec.origin.is_mutable else None


def store_latest(source: Source, copy: Copy) -> None:
    copy.row.source, copy.row.digest = source, store_tree(copy.tree)
    copy.row.save()
    source.latest, source.mark = copy.row, copy.mark
    source.save(update_fields=["latest", "mark"])


def put_in_use(source: Source, revision: SourceRevision) -> None:
    if source.in_use_id != revision.pk:
        source.in_use = revision
        source.save(update_fields=["in_use"])
        SourceRevision.objects.filter(pk=revision.pk).update(taken=True)


def index_sources(project: Project, gathered: Gathered) -> None:
    """Make the rows of template sources and remote bases match a new revision's, in a locked project."""
    rows = project.sources.exclude(name="")
    rows.exclude(name__in=gathered.declared).delete()
    for name, spec in gathered.declared.items():
        copy, settings = gathered.copies.get(name), settings_of(spec)
        source = rows.filter(name=name).first() or Source(project=project, name=name)
        if copy is None:
            _leave_to_a_worker(source, settings)
            continue
        is_known = source.pk is not None and copy.row.pk is not None and copy.row.source_id == source.pk
        if not is_known:
            source.checked_at = source.succeeded_at = timezone.now()
            source.failures = 0
        if not is_known or source.settings != settings:
            source.settings = settings
            source.due_at = next_refresh(source.spec)
            source.save()
        if not is_known:
            copy.row.pk = None
            store_latest(source, copy)
        put_in_use(source, copy.row)


def _leave_to_a_worker(source: Source, settings: dict[str, object]) -> None:
    if source.pk is None or source.in_use_id or source.settings != settings:
        source.settings, source.in_use, source.due_at = settings, None, timezone.now()
        source.save()


def retry_waiting(project: Project) -> None:
    """After a person's change, what a source offered and the project refused may fit."""
    project.sources.exclude(latest=F("in_use")).update(due_at=timezone.now())
