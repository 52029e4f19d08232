"""Edits to whole files and folders."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pilotage.project.editing.errors import EditError, check_name, look_up
from pilotage.project.editing.spelling import block
from pilotage.project.model import Project
from pilotage.project.mounts import own_files
from pilotage.project.schema.base import API_VERSION
from pilotage.sources.collecting import Collector, is_left_out, normalise
from pilotage.sources.limits import SourceError
from pilotage.sources.tree import Tree


def new_project(name: str) -> Tree:
    check_name("project", name)
    return Tree({"kustodian.yaml": new_document("Project", name)})


def put_file(project: Project, path: str, content: bytes) -> Tree:
    return with_files(project.tree, {file_path(path): content})


def remove_file(project: Project, path: str) -> Tree:
    look_up("file", path, own_files(project.tree))
    return project.tree.edited({path: None})


def new_document(kind: str, name: str, **fields: Any) -> bytes:
    lines = block({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, **fields})
    return "".join(f"{line}\n" for line in lines).encode()


def file_path(name: str) -> str:
    """Return a relative path as a tree holds it."""
    with _refusing():
        path = normalise(name)
    if path == "." or name.endswith("/"):
        raise EditError("A file needs a name. Give one, such as deployment.yaml.")
    return path


def free_folder(tree: Tree, wanted: str) -> str:
    """A template's or a cluster's folder need not have its name, so another may be using it."""
    candidates = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    return next(folder for folder in candidates if folder not in tree and not tree.is_folder(folder))


def with_files(tree: Tree, files: Mapping[str, bytes]) -> Tree:
    """Add files by the rules of an upload, so that an exported project can always be uploaded again."""
    if left_out := next(filter(is_left_out, files), None):
        raise EditError(f"Projects leave out files such as {left_out}. Choose another name.")
    collector = Collector()
    with _refusing():
        for path, content in tree.edited(files).items():
            collector.admit(path, len(content))
            collector.add_file(path, content)
        return collector.tree()


def without_folder(tree: Tree, folder: str) -> Tree:
    return tree.edited(dict.fromkeys(tree.under(folder)))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise EditError(str(error)) from None
