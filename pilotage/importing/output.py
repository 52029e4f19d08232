"""Putting an imported project into a folder. Nothing is written until all of it is known to fit."""

import shutil
from pathlib import Path

from pilotage.importing.model import CannotImportError, OverwriteError, Result
from pilotage.sources.collecting import PROJECT_FILES
from pilotage.wording import listed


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


def write(result: Result, files: dict[str, bytes], source: Path, output: Path) -> None:
    if (clashes := replaced(result, files, output)) and not result.may_overwrite:
        message = f"The import would overwrite {listed(clashes, most=20)}, so nothing was written."
        if set(PROJECT_FILES) & set(result.overwritten):
            message = f"{source} is a project already. {message}"
        other = "" if result.overwritten else ", or choose another --output"
        raise OverwriteError(f"{message} Give --overwrite to allow that{other}.", clashes[0])
    try:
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
