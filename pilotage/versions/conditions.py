"""Asking a server whether an answer has changed."""

from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from pilotage.remote.credentials import is_header
from pilotage.versions.listings import Page

_LONGEST_ETAG = 500


def validators(headers: Mapping[str, str]) -> Page:
    """A time of change counts only once its second is over, as another change may follow within it."""
    etag, modified = headers.get("ETag", ""), headers.get("Last-Modified", "")
    try:
        is_settled = parsedate_to_datetime(modified) < parsedate_to_datetime(headers.get("Date", ""))
    except (ValueError, TypeError, OverflowError):
        is_settled = False
    return Page(
        etag=etag if is_header("ETag", etag) and len(etag) <= _LONGEST_ETAG else "",
        modified=modified if is_settled and is_header("Last-Modified", modified) else "",
    )


def conditions(page: Page | None) -> dict[str, str]:
    if page and page.etag:
        return {"If-None-Match": page.etag}
    return {"If-Modified-Since": page.modified} if page and page.modified else {}
