"""Putting an imported project into a folder. Nothing is written until all of it is known to fit."""

import itertools
import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pilotage.importing.documents import is_ours
from pilotage.importing.model import CannotImportError, Omission, OverwriteError, Result
from pilotage.sources.collecting import PROJECT_FILES, is_left_out
from pilotage.wording import listed

_MOST_STRAYS = 100


def to_write(result: Result, source: Path, output: Path) -> dict[str, bytes]:
    """Return the files that the folder lacks, or has with other content."""
    wanted = result.added if output.resolve() == source.resolve() else result.original.edited(result.added)
    try:
        return {path: data for path, data in wanted.items() if not _has(output, path, data)}
    except OSError as error:
        raise CannotImportError(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.") from None


def replaced(result: Result, files: dict[str, bytes], output: Path) -> list[str]:
    """A file of the tree that one of ours takes the place of counts too, though its original stays."""
    return [
        path for path in files if path in result.overwritten or (output / path).exists() or (output / path).is_symlink()
    ]


def strays(result: Result, source: Path, output: Path) -> list[str]:
    """Return the first of the folder's files that are no part of the import, and would be a part of the project."""
    if output.resolve() == source.resolve():
        return []
    others = (path for path in _files_in(output) if path not in result.added and path not in result.original)
    return list(itertools.islice(others, _MOST_STRAYS))


def with_strays(result: Result, paths: list[str], output: Path) -> Result:
    reason = f"It is in {output} already and is no part of the import, yet a build of its folder may deploy it."
    found = (Omission(path, reason, "Remove it, unless that is meant.") for path in paths)
    return replace(result, omissions=tuple(sorted((*result.omissions, *found))))


def _files_in(output: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(output):
        subfolders[:] = sorted(each for each in subfolders if not is_left_out(each))
        links = (each for each in subfolders if Path(folder, each).is_symlink())
        for name in sorted(each for each in (*names, *links) if not is_left_out(each)):
            yield Path(folder, name).relative_to(output).as_posix()


def _was_imported(output: Path) -> bool:
    return any((output / name).is_file() and is_ours(name, (output / name).read_bytes()) for name in PROJECT_FILES)


def write(result: Result, files: dict[str, bytes], source: Path, output: Path) -> None:
    if (clashes := replaced(result, files, output)) and not result.may_overwrite:
        message = f"The import would overwrite {listed(clashes, most=20)}, so nothing was written."
        if set(PROJECT_FILES) & set(result.overwritten):
            message = f"{source} is a project already. {message}"
        other = "" if result.overwritten else ", or choose another --output"
        raise OverwriteError(f"{message} Give --overwrite to allow that{other}.", clashes[0])
    try:
        if not (result.may_overwrite or _was_imported(output)) and (others := strays(result, source, output)):
            raise OverwriteError(
                f"{output} holds other files, which the project could deploy: {listed(others)}. Nothing was written. "
                "Choose an empty --output, or give --overwrite to write beside them.",
                others[0],
            )
        # The project's own file comes last, so that a folder which was only half written is no project.
        for path in sorted(files, key=lambda each: each.startswith("kustodian.")):
            target = output / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.is_symlink():
                target.unlink()
            target.write_bytes(files[path])
            if path not in result.added and (source / path).is_file():
                shutil.copymode(source / path, target)
    except OSError as error:
        raise CannotImportError(f"{error.filename} cannot be written ({error.strerror}). Check the folder.") from None


def _has(output: Path, path: str, data: bytes) -> bool:
    target = output / path
    if target.is_file() and target.read_bytes() == data:
        return True
    if not target.parent.resolve().is_relative_to(output.resolve()):
        raise CannotImportError(f"{target.parent} is a link out of {output}. Remove it, or choose another --output.")
    if target.is_dir():
        raise CannotImportError(
            f"{target} is a folder, where a file belongs. Move it, or choose another --output.", path
        )
    if blocker := next((each for each in target.parents if each.is_file()), None):
        raise CannotImportError(
            f"{blocker} is a file, where a folder belongs. Move it, or choose another --output.", path
        )
    return False
