"""Listing the versions of charts from one download of their repository's index."""

from collections.abc import Sequence
from datetime import datetime

import httpx

from pilotage.remote.web import Answer, RemoteError, Web, parse_url, shown
from pilotage.versions.conditions import conditions, validators
from pilotage.versions.dates import plausible
from pilotage.versions.index_reader import NotAnIndexError, Release, read_index
from pilotage.versions.listings import Listing, Page

MAX_INDEX_BYTES = 256 * 2**20


def list_charts(web: Web, address: str, charts: Sequence[tuple[str, Listing]], now: datetime) -> list[Listing]:
    """`charts` are names with their last listings. The request is conditional if those came from the same index."""
    url = parse_url(address)
    each_asks = [conditions(previous.pages[0] if previous.pages else None) for _, previous in charts]
    asked = each_asks[0] if all(each == each_asks[0] for each in each_asks) else {}
    with web.open(url, headers=asked, private=web.credential_headers(url), compressed=True) as answer:
        if asked and answer.status == 304:
            return [_settled(name, previous, address) for name, previous in charts]
        found = _read(answer, url, {name for name, _ in charts})
    page = validators(answer.headers)
    return [_settled(name, _updated(previous, found.get(name, {}), page, now), address) for name, previous in charts]


def releases_of(web: Web, address: str, chart: str) -> dict[str, Release]:
    url = parse_url(address)
    with web.open(url, private=web.credential_headers(url), compressed=True) as answer:
        if releases := _read(answer, url, {chart}).get(chart):
            return releases
    raise RemoteError(_no_such_chart(chart, address))


def _read(answer: Answer, url: httpx.URL, charts: set[str]) -> dict[str, dict[str, Release]]:
    if answer.status != 200:
        raise answer.refusal()
    try:
        return read_index(answer.file(MAX_INDEX_BYTES).read, charts)
    except NotAnIndexError as error:
        cause = "it is a web page, such as a login page" if answer.is_page else error
        raise RemoteError(
            f"{shown(url)} is not a Helm index: {cause}. Check the address, and its credential if it needs one."
        ) from None


def _no_such_chart(name: str, address: str) -> str:
    return f"There is no chart {name} in {shown(address)}. Check its name, and the repository."


def _updated(previous: Listing, versions: dict[str, Release], page: Page, now: datetime) -> Listing:
    pages = (page.model_copy(update={"count": len(versions)}),)
    if not versions:
        return previous.but(pages=pages)
    # `helm repo index` dates every version anew each time that it runs, so the first date stays.
    dates = {
        each: previous.published.get(each) or plausible(release.created, now) for each, release in versions.items()
    }
    return previous.but(tags=tuple(versions), published={tag: date for tag, date in dates.items() if date}, pages=pages)


def _settled(name: str, listing: Listing, address: str) -> Listing:
    if not listing.pages[0].count:
        return listing.failed(_no_such_chart(name, address))
    return listing.but(complete=True, error="")
