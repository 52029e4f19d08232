"""The charts that one project may have. Each version is downloaded once."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from pilotage.charts.errors import ChartError
from pilotage.charts.package import Package, unpack
from pilotage.errors import PilotageError
from pilotage.versions.subjects import Subject

if TYPE_CHECKING:
    from pilotage.remote.access import Access


class Store(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, content: bytes) -> None: ...


class Shelf:
    """It remembers failures too, so it serves one command or one plan.

    `owner` is part of each key, so that no project gets a private chart that another has downloaded.
    """

    def __init__(self, access: Callable[[], "Access"], store: Store, owner: str = "") -> None:
        self._access, self._store, self._owner = access, store, owner
        self._held: dict[tuple[Subject, str], Package | str] = {}

    def get(self, subject: Subject, version: str) -> Package:
        if (subject, version) not in self._held:
            try:
                self._held[subject, version] = self._load(subject, version)
            except PilotageError as error:
                self._held[subject, version] = f"The chart {subject} at {version[:80]} cannot be used. {error}"
        if isinstance(held := self._held[subject, version], str):
            raise ChartError(held)
        return held

    def newest(self, subject: Subject, constraint: str) -> str:
        from pilotage.charts import fetching
        from pilotage.remote.web import Web

        with Web(self._access()) as web:
            return fetching.newest(web, subject, constraint)

    def _load(self, subject: Subject, version: str) -> Package:
        key = f"chart {self._owner} {subject} {version}"
        if archive := self._store.get(key):
            return unpack(archive)
        # Imported here because most renders download nothing, and should not wait for an HTTP client to load.
        from pilotage.charts import fetching
        from pilotage.remote.web import Web

        with Web(self._access()) as web:
            archive = fetching.download(web, subject, version)
        package = unpack(archive)
        self._store.put(key, archive)
        return package
