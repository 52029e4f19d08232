"""Listing the tags of a repository in a registry, page by page."""

import itertools
from collections.abc import Iterator
from functools import partial

import httpx

from pilotage.errors import PilotageError
from pilotage.remote.images import DOCKER_HUB, TAG
from pilotage.remote.registry import Registry, json_object
from pilotage.remote.web import Answer, RemoteError
from pilotage.versions.conditions import conditions, validators
from pilotage.versions.listings import Listing, Page
from pilotage.versions.patience import patiently

PAGE_SIZE = 1000  # ECR refuses more.
MAX_PAGES = 1000
MAX_TAGS = 500_000
MAX_PAGE_BYTES = 32 * 2**20

_ALL = "tags/list"

_Read = tuple[Page, tuple[str, ...]]


def list_tags(registry: Registry, previous: Listing) -> Listing:
    """Return the tags and pages alone. It raises only if not even the first page can be read."""
    read: list[_Read] = []
    error = ""
    try:
        for each in _pages(registry, previous):
            read.append(each)
    except PilotageError as failure:
        if not read:
            raise
        error = f"The list of tags is incomplete after page {len(read):,}. {failure}"
    tags = tuple(dict.fromkeys(itertools.chain.from_iterable(tags for _, tags in read)))
    pages = tuple(page for page, _ in read)
    can_reuse = not error and any(map(conditions, pages)) and sum(page.count for page in pages) == len(tags)
    return Listing(complete=not error, error=error).but(tags=tags, pages=pages if can_reuse else ())


def _pages(registry: Registry, previous: Listing) -> Iterator[_Read]:
    # Docker Hub gives all its tags at once, unless it is asked for fewer.
    place: str | httpx.URL = _ALL if registry.repository.host == DOCKER_HUB else f"{_ALL}?n={PAGE_SIZE}"
    known, visited = _known(previous), set()
    link, count = "", 0
    for _ in range(MAX_PAGES):
        page, tags = _current_page(registry, place, known.get(link), previous)
        if not (link or page.next) and page.size == PAGE_SIZE:
            # A registry may cut the list at `n` and give no link. With no `n`, it gives either all or a link.
            page, tags = _current_page(registry, _ALL, known.get(link), previous)
        yield page, tags
        if not (link := page.next):
            return
        if link in visited:
            raise RemoteError(f"The pages of {registry.repository} lead in a circle. Check the registry.")
        if (count := count + page.size) > MAX_TAGS:
            break
        visited.add(link)
        place = registry.vetted(link)
    raise RemoteError(
        f"{registry.repository} has over {MAX_PAGES:,} pages or {MAX_TAGS:,} tags, the most that are read. "
        "Delete old tags."
    )


def _known(previous: Listing) -> dict[str, _Read]:
    """Return the last lookup's pages, by the link that led to each."""
    known, link, start = {}, "", 0
    for page in previous.pages:
        known[link] = page, previous.tags[start : start + page.count]
        link, start = page.next, start + page.count
    return known


def _current_page(registry: Registry, place: str | httpx.URL, before: _Read | None, previous: Listing) -> _Read:
    read = patiently(partial(_page, registry, place, before, previous.is_chart))
    if read is before and not read[0].next and _may_have_grown(registry, read[0], previous):
        return patiently(partial(_page, registry, place, None, previous.is_chart))
    return read


def _page(registry: Registry, place: str | httpx.URL, before: _Read | None, is_chart: bool) -> _Read:
    asked = conditions(before[0] if before else None)
    with registry.open(place, headers=asked, compressed=True) as answer:
        content = answer.read(MAX_PAGE_BYTES)
    if before and asked and answer.status == 304:
        return before
    names = _names(registry, answer, content)
    tags = [name for name in names if TAG.fullmatch(name) and not name.startswith("sha256-")]
    found = {
        "count": len(tags),
        "size": len(names),
        "last": names[-1] if names and TAG.fullmatch(names[-1]) else "",
        "next": str(answer.next_link or ""),
    }
    page = validators(answer.headers).model_copy(update=found)
    return page, tuple(tag.replace("_", "+") for tag in tags) if is_chart else tuple(tags)


def _names(registry: Registry, answer: Answer, content: bytes) -> list[str]:
    if answer.status == 404:
        raise RemoteError(f"There is no {registry.repository}. Check its name or, if it is private, its credential.")
    if answer.status != 200:
        raise answer.refusal()
    fields = json_object(content, f"The list of tags of {registry.repository}")
    names = fields.get("tags") or []
    if not (fields.keys() & {"name", "tags"} and isinstance(names, list) and set(map(type, names)) <= {str}):
        raise RemoteError(f"{answer.host} sent no list of tags for {registry.repository}. Check that it is a registry.")
    return names


def _may_have_grown(registry: Registry, last: Page, previous: Listing) -> bool:
    """A last page that was full stays the same when a tag is added after it, and a 304 need not carry the new link."""
    if not last.size or last.size < max(page.size for page in previous.pages):
        return False
    try:
        following, _ = _page(registry, f"{_ALL}?n=1&last={last.last}", None, previous.is_chart)
    except RemoteError:
        return True
    return following.size > 0
