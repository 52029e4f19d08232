"""Looking many repositories up at once, each of them once."""

import contextlib
import itertools
import queue
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

from pilotage.errors import PilotageError, unexpected
from pilotage.remote.access import Access
from pilotage.remote.images import Repository
from pilotage.remote.registry import Registry
from pilotage.remote.rests import Rests
from pilotage.remote.web import Web
from pilotage.versions.details import Details
from pilotage.versions.indexes import list_charts
from pilotage.versions.listings import Listing, Want
from pilotage.versions.paging import list_tags
from pilotage.versions.patience import patiently
from pilotage.versions.subjects import Subject

__all__ = ["Listing", "Query", "Want", "look_up"]

MOST_FOR_HOST = 8
MOST_IN_ALL = 32


@dataclass(frozen=True)
class Query:
    subject: Subject
    access: Access
    wants: frozenset[Want] = frozenset()
    previous: Listing | None = None


# Queries that one listing, or one download of an index, answers.
_Job = list[Query]
_Answers = list[tuple[Query, Listing]]


def look_up(queries: Sequence[Query], rests: Rests) -> Iterator[tuple[Query, Listing]]:
    """Yield each query as it finishes. One that fails has its previous listing, marked with the cause."""
    jobs: dict[Hashable, _Job] = defaultdict(list)
    for query in queries:
        jobs[_shared_by(query)].append(query)
    by_host: dict[str, deque[_Job]] = defaultdict(deque)
    for job in jobs.values():
        by_host[job[0].subject.host].append(job)
    # Every host gets its first thread before any gets a second.
    lanes = [waiting for turn in range(MOST_FOR_HOST) for waiting in by_host.values() if turn < len(waiting)]
    finished: queue.SimpleQueue[_Answers] = queue.SimpleQueue()
    with ThreadPoolExecutor(MOST_IN_ALL, "lookup") as pool:
        try:
            for waiting in lanes:
                pool.submit(_work, waiting, rests, finished)
            for _ in jobs:
                yield from finished.get()
        finally:
            for waiting in by_host.values():
                waiting.clear()


def _shared_by(query: Query) -> Hashable:
    """An answer is shared only by those who would have been given the same."""
    subject, access = query.subject, query.access
    credential = access.credential_for(subject.url)
    authorities = frozenset((each.address, each.authority) for each in access.credentials if each.authority)
    return subject.kind, subject.address, credential and credential.model_dump_json(), authorities, access.chosen_host


def _work(waiting: deque[_Job], rests: Rests, finished: queue.SimpleQueue[_Answers]) -> None:
    for access, jobs in itertools.groupby(_taken(waiting), lambda job: job[0].access):
        with Web(access, rests) as web:
            for job in jobs:
                finished.put(list(zip(job, _listings(web, job), strict=True)))


def _taken(waiting: deque[_Job]) -> Iterator[_Job]:
    with contextlib.suppress(IndexError):
        while True:
            yield waiting.popleft()


def _listings(web: Web, job: _Job) -> list[Listing]:
    subject = job[0].subject
    previous = [(query.previous or Listing()).but(is_chart=subject.kind != "image") for query in job]
    try:
        return (_from_index if subject.kind == "chart" else _from_registry)(web, job, previous)
    except PilotageError as error:
        cause = str(error)
    except Exception as error:
        cause = unexpected(error, f"Looking up {subject}")
    return [each.failed(cause) for each in previous]


def _from_index(web: Web, job: _Job, previous: list[Listing]) -> list[Listing]:
    now = datetime.now(UTC)
    charts = [(query.subject.chart, each) for query, each in zip(job, previous, strict=True)]
    listings = patiently(lambda: list_charts(web, job[0].subject.url, charts, now))
    return [Details(None, now).fill(each, query.wants) for query, each in zip(job, listings, strict=True)]


def _from_registry(web: Web, job: _Job, previous: list[Listing]) -> list[Listing]:
    registry = Registry(web, Repository.of(job[0].subject.address))
    found = list_tags(registry, max(previous, key=lambda each: len(each.pages)))
    details = Details(registry, datetime.now(UTC))

    def merged(before: Listing) -> Listing:
        tags = found.tags if found.complete else tuple(dict.fromkeys((*found.tags, *before.tags)))
        return before.but(tags=tags, complete=found.complete, error=found.error, pages=found.pages)

    return [details.fill(merged(each), query.wants) for query, each in zip(job, previous, strict=True)]
