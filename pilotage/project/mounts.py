"""Template sources as folders of the project's tree, so that their templates load and render like its own.

They lie under a folder that uploads leave out, so no file of a project can pass for a source's. A remote base is
mounted in the same way, under a name that no template source can have.
"""

import posixpath
from collections.abc import Mapping

from pilotage.sources.bases.names import RemoteBase, is_base
from pilotage.sources.tree import Tree

MOUNTS = ".kustodian/sources"


def folder_of(source: str) -> str:
    return f"{MOUNTS}/{source}"


def source_of(path: str) -> str:
    """Return the name of the source that a path lies in, or nothing for one of the project's own."""
    return path.removeprefix(f"{MOUNTS}/").partition("/")[0] if path.startswith(f"{MOUNTS}/") else ""


def root_of(path: str) -> str:
    return folder_of(source) if (source := source_of(path)) else "."


def whole_of(path: str) -> str:
    """What a reference from this path must stay within, in words."""
    if is_base(source := source_of(path)):
        return "the remote base's repository"
    return f"the source '{source}'" if source else "the project"


def base_in(tree: Tree, base: RemoteBase) -> str:
    """Return the file or folder that a remote reference stands for, or nothing if it is not mounted."""
    files = tree.under(folder := folder_of(base.name))
    if "file" in base.kinds and files == [f"{folder}/{base.file_name}"]:
        return files[0]
    return posixpath.normpath(f"{folder}/{base.path}") if files else ""


def source_in(tree: Tree, source: str) -> Tree | None:
    folder = folder_of(source)
    return Tree({path[len(folder) + 1 :]: tree[path] for path in tree.under(folder)}) or None


def without_bases(tree: Tree) -> Tree:
    paths = [path for path in tree.under(MOUNTS) if is_base(source_of(path))]
    return tree.edited(dict.fromkeys(paths)) if paths else tree


def own_files(tree: Tree) -> Tree:
    return tree.edited(dict.fromkeys(tree.under(MOUNTS))) if tree.is_folder(MOUNTS) else tree


def mounted(tree: Tree, sources: Mapping[str, Tree]) -> Tree:
    """Return the project's own files with these sources, and no others."""
    return with_sources(own_files(tree), sources)


def with_sources(tree: Tree, sources: Mapping[str, Tree]) -> Tree:
    files = {f"{folder_of(name)}/{path}": data for name, source in sources.items() for path, data in source.items()}
    return tree.edited(files) if files else tree


def with_mounts_of(tree: Tree, other: Tree) -> Tree:
    return own_files(tree).edited({path: other[path] for path in other.under(MOUNTS)})
