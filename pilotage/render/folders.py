"""The kustomization of a folder in a tree: its own file, or the one that Flux would make up for it."""

import posixpath
from typing import Any

from pilotage.project.layout import KUSTOMIZATION_NAMES, YAML_SUFFIXES, is_value_file
from pilotage.render.manifests import read_documents
from pilotage.render.result import RenderError
from pilotage.sources.tree import Tree

# Go reads `Patches` as `patches`, so ours would replace the file's unless both have one spelling.
_SET_BY_US = ("components", "images", "namespace", "patches", "resources")


def join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def relative_to(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def kustomization_file(tree: Tree, folder: str) -> str | None:
    found = [path for name in KUSTOMIZATION_NAMES if (path := join(folder, name)) in tree]
    if len(found) > 1:
        raise RenderError(f"{' and '.join(found)} are in one folder. Keep one of them.")
    return found[0] if found else None


def read_kustomization(tree: Tree, file: str) -> dict[str, Any]:
    documents = [value for _, value in read_documents(tree[file], file)]
    if not documents:
        raise RenderError("this file is empty. List its `resources`, or write `resources: []` to mean none.", file)
    if len(documents) > 1 or not isinstance(documents[0], dict):
        raise RenderError("a kustomization is a single YAML map. Move anything else to a file of its own.", file)
    # kustomize refuses a kustomization that sets nothing at all.
    kustomization: dict[str, Any] = {"resources": []}
    for key, value in documents[0].items():
        if value is not None:
            kustomization[key.lower() if key.lower() in _SET_BY_US else key] = value
    return kustomization


def scan(tree: Tree, folder: str) -> list[str]:
    """List a folder that has no kustomization as Flux does: its YAML files, and the subfolders that have one."""
    resources: dict[str, bool] = {}
    for path in tree.under(folder):
        steps = relative_to(path, folder).split("/")
        if any(step.startswith(".") for step in steps):
            continue
        for subfolder in ("/".join(steps[:end]) for end in range(1, len(steps))):
            if subfolder in resources:
                break
            if file := kustomization_file(tree, join(folder, subfolder)):
                resources[subfolder] = read_kustomization(tree, file).get("kind") != "Component"
                break
        else:
            resources["/".join(steps)] = path.lower().endswith(YAML_SUFFIXES) and not is_value_file(tree[path])
    return [resource for resource, wanted in resources.items() if wanted]
