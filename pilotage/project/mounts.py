"""Template sources as folders of the project's tree, so that their templates load and render like its own.

They lie under a folder that uploads leave out, so no file of a project can pass for a source's.
"""

from collections.abc import Mapping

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
    return f"the source '{source}'" if (source := source_of(path)) else "the project"


def own_files(tree: Tree) -> Tree:
    return tree.edited(dict.fromkeys(tree.under(MOUNTS))) if tree.is_folder(MOUNTS) else tree


def mounted(tree: Tree, sources: Mapping[str, Tree]) -> Tree:
    """Return the project's own files with these sources, and no others."""
    files = {f"{folder_of(name)}/{path}": data for name, source in sources.items() for path, data in source.items()}
    return own_files(tree).edited(files) if files else own_files(tree)


def with_mounts_of(tree: Tree, other: Tree) -> Tree:
    return own_files(tree).edited({path: other[path] for path in other.under(MOUNTS)})
