from datetime import UTC, datetime

from pilotage.remote.access import Access
from pilotage.remote.rests import Rests
from pilotage.versions.lookups import Listing, Query, look_up
from pilotage.versions.subjects import Subject
from pilotage.versions.verdicts import judge


def listed(subject, *wants, previous=None, credentials=(), rests=None):
    """Look a subject or an image up, and pass its listing through JSON, as storing it does."""
    subject = Subject.of_image(subject) if isinstance(subject, str) else subject
    query = Query(subject, Access(tuple(credentials)), frozenset(wants), previous)
    ((_, listing),) = look_up([query], rests or Rests())
    stored = Listing.model_validate(listing.model_dump(mode="json"))
    assert stored == listing
    assert "fault in Pilotage" not in listing.error
    return stored


def judged(want, listing):
    return judge(want, listing, datetime.now(UTC))
