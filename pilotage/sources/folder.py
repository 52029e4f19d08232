"""A project's folder on disk, as a tree."""

import os
from collections.abc import Callable
from pathlib import Path

from pilotage.sources.collecting import PROJECT_FILES, Collector, is_left_out, normalise
from pilotage.sources.limits import SourceError
from pilotage.sources.tree import Tree


def find_root(folder: Path) -> Path:
    """Return the nearest of a folder and its ancestors that has a kustodian.yaml."""
    folder = folder.resolve()
    if not folder.is_dir():
        raise SourceError(f"{folder} is not a folder. Name the project's folder.")
    for candidate in (folder, *folder.parents):
        if any((candidate / name).is_file() for name in PROJECT_FILES):
            return candidate
    message = f"There is no kustodian.yaml in {folder} or above it. Name a project's folder, or add the file."
    raise SourceError(message, PROJECT_FILES[0])


def read_folder(folder: Path) -> Tree:
    """Read the project that a folder is, or is a part of."""
    return read_files(folder, find_root)


def read_files(folder: Path, root_of: Callable[[Path], Path] = Path.resolve, but: Path | None = None) -> Tree:
    """Read a folder, whether or not it is a project, without the folder `but` in it."""
    collector = Collector()
    try:
        root = root_of(folder)
        pending = [root]
        while pending:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    pending += (each for each in _collect(collector, root, entry) if each != but)
    except OSError as error:
        raise SourceError(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.") from None
    return collector.tree()


def _collect(collector: Collector, root: Path, entry: os.DirEntry[str]) -> list[Path]:
    """Take in a file or a link, or return the folder to visit. Sockets and the like are no part of a project."""
    if is_left_out(entry.name):
        return []
    location = Path(entry.path)
    path = normalise(location.relative_to(root).as_posix())
    if entry.is_symlink():
        # On disk a link may take any way, even an absolute one, as long as it ends inside the project.
        collector.add_link(path, os.path.relpath(os.path.realpath(location), location.parent))
    elif entry.is_dir():
        is_virtual_environment = (location / "pyvenv.cfg").exists()
        return [] if is_virtual_environment else [location]
    elif entry.is_file():
        collector.admit(path, entry.stat().st_size)
        collector.add_file(path, location.read_bytes())
    return []
