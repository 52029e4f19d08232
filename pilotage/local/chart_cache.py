"""Charts in the home folder, for the commands that need no server."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from pilotage.charts.shelf import Shelf
from pilotage.home import home
from pilotage.local.files import replace_file
from pilotage.render.charts import ChartRenderer

if TYPE_CHECKING:
    from pilotage.remote.access import Access


class _Folder:
    def get(self, key: str) -> bytes | None:
        path = _path_of(key)
        return path.read_bytes() if path.exists() else None

    def put(self, key: str, content: bytes) -> None:
        replace_file(_path_of(key), content)


def local_charts() -> ChartRenderer:
    """With no cluster to ask, a chart sees the built-in APIs and the CRDs that are rendered before it."""
    return ChartRenderer(Shelf(_access, _Folder()))


def _access() -> "Access":
    from pilotage.local.credentials import local_access

    return local_access()


def _path_of(key: str) -> Path:
    folder = home() / "charts"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / hashlib.sha256(key.encode()).hexdigest()
