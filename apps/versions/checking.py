"""Looking up all that is due on one host, in a worker: each repository once, for every cell that follows it."""

from collections import defaultdict
from datetime import datetime
from operator import attrgetter

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.activity.actions import record
from apps.base import broker
from apps.base.timing import claim_expiry, from_now, heartbeat
from apps.projects.models import Credential
from apps.versions import automation
from apps.versions.judging import judge_cells
from apps.versions.models import Cell, Host, Lookup
from pilotage.remote.access import Access
from pilotage.remote.rests import Rest, Rests
from pilotage.versions.listings import Listing
from pilotage.versions.lookups import Query, look_up

FIRST_RETRY_SECONDS = 60
FOLLOW_UP_SECONDS = 2
MOST_DOUBLINGS = 12
MOST_AT_ONCE = 500


def hurry(cells: QuerySet[Cell]) -> None:
    """Have these checked once the transaction commits. A host that is down or throttling still gets its rest."""
    lookups = Lookup.objects.filter(pk__in={*cells.values_list("lookup", flat=True)})

    def start() -> None:
        lookups.update(due_at=timezone.now())
        start_due()

    transaction.on_commit(start)


def start_due() -> None:
    """Each claim is a conditional update, so no two sweeps get the same host."""
    now = timezone.now()
    free = Host.objects.filter(Q(claimed_until=None) | Q(claimed_until__lte=now))
    for pk in list(free.filter(Exists(_due(now).filter(host=OuterRef("pk")))).values_list("pk", flat=True)):
        if free.filter(pk=pk).update(claimed_until=claim_expiry()):
            broker.send("look_up", pk)


def check_host(host_id: int) -> None:
    claimed = Host.objects.filter(pk=host_id)
    host = claimed.get()
    rests = Rests({host.name: Rest(host.rests_until, host.failures, host.cause)} if host.rests_until else {})
    with heartbeat(lambda: claimed.update(claimed_until=claim_expiry())):
        due = list(_due(timezone.now()).filter(host=host).order_by("due_at")[:MOST_AT_ONCE])
        bumper = automation.Bumper()
        queries = _queries(due, bumper)
        lookups = {id(query): lookup for query, lookup in zip(queries, due, strict=True)}
        for query, listing in look_up(queries, rests):
            _store(lookups[id(query)], query, listing, rests.known.get(host.name), bumper)
        bumper.bump()
    until, failures, cause = rests.known.get(host.name) or (None, 0, "")
    claimed.update(claimed_until=None, rests_until=until, failures=failures, cause=cause)


def _due(now: datetime) -> QuerySet[Lookup]:
    return Lookup.objects.filter(Exists(Cell.objects.live().filter(lookup=OuterRef("pk"))), due_at__lte=now)


def _cells(lookup: Lookup) -> list[Cell]:
    return list(lookup.cells.live().select_related("instance__cluster__project"))


def _queries(lookups: list[Lookup], bumper: automation.Bumper) -> list[Query]:
    credentials = {row.pk: row.unlocked for row in Credential.objects.all()}
    queries = []
    for lookup in lookups:
        cells, previous = _cells(lookup), lookup.listing
        wants = {cell.want for cell in cells} | {*(bumper.wants(cells, previous).values() if previous else ())}
        access = Access(tuple(credentials[pk] for pk in lookup.credentials if pk in credentials))
        queries.append(Query(lookup.subject, access, frozenset(wants), previous))
    return queries


def _store(lookup: Lookup, query: Query, listing: Listing, rest: Rest | None, bumper: automation.Bumper) -> None:
    """A check that was asked for since this one began is not put off, as this one may have come too early."""
    lookup.found, lookup.checked_at = listing.model_dump(mode="json"), timezone.now()
    lookup.failures = 0 if listing.complete else lookup.failures + 1
    lookup.succeeded_at = lookup.checked_at if listing.complete else lookup.succeeded_at
    with transaction.atomic():
        lookup.save(update_fields=["found", "checked_at", "failures", "succeeded_at"])
        cells = _cells(lookup)
        known = {(cell.cluster.project_id, cell.latest) for cell in cells}
        judge_cells(lookup, cells)
        _save_verdicts(lookup, cells)
        _tell(lookup, [cell for cell in cells if (cell.cluster.project_id, cell.latest) not in known])
    wants = {cell.want for cell in cells} | bumper.consider(cells, listing)
    is_answered = wants <= query.wants or not listing.complete
    due_at = _next_check(lookup, rest) if is_answered else from_now(FOLLOW_UP_SECONDS)
    Lookup.objects.filter(pk=lookup.pk, due_at=lookup.due_at).update(due_at=due_at)


def _save_verdicts(lookup: Lookup, cells: list[Cell]) -> None:
    """A cell that has been bumped meanwhile has a verdict of its own already."""
    groups: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for cell in cells:
        groups[attrgetter("wanted", *Cell.VERDICT)(cell)].append(cell.pk)
    for (wanted, *verdict), ids in groups.items():
        lookup.cells.filter(pk__in=ids, wanted=wanted).update(**dict(zip(Cell.VERDICT, verdict, strict=True)))


def _tell(lookup: Lookup, cells: list[Cell]) -> None:
    news = {(cell.cluster.project_id, cell.latest) for cell in cells if cell.status == Cell.Status.OUTDATED}
    for project_id, version in sorted(news):
        record(None, "version.found", f"found {version} of {lookup}", project_id=project_id)


def _next_check(lookup: Lookup, rest: Rest | None) -> datetime:
    interval = settings.PILOTAGE_VERSIONS_SECONDS
    if not lookup.failures:
        return from_now(interval)
    if rest and rest.until > timezone.now():
        return rest.until
    return from_now(min(FIRST_RETRY_SECONDS * 2 ** min(lookup.failures - 1, MOST_DOUBLINGS), interval))
