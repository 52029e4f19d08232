"""Where each cluster starts: the folder that Flux was pointed at, which no Kustomization leads to."""

import posixpath
from collections import Counter

from pilotage.importing.flux.nodes import GROUP, Ref, is_kustomization
from pilotage.importing.survey import folder_of, is_within
from pilotage.importing.survey import is_kustomization as is_kustomization_file
from pilotage.importing.units import DEFAULT_CLUSTER, slug
from pilotage.importing.workshop import Workshop, read_by, resources_of
from pilotage.objects import Manifest, dig

_PLUMBING = {
    "kubernetes",
    "k8s",
    "flux",
    "fluxcd",
    "flux-system",
    "gitops",
    "cluster",
    "clusters",
    "config",
    "bootstrap",
}
_NO_CLUSTERS = {"base", "bases", "common", "shared", "_base", "template", "templates"}


def is_gotk(path: str) -> bool:
    return posixpath.basename(path).startswith("gotk-")


def tree_path(path: object) -> str:
    """Flux keeps a path inside its source, whatever it starts with."""
    return posixpath.normpath(f"/{path or ''}").lstrip("/") or "."


def is_flux(shop: Workshop) -> bool:
    return bool(_bootstrapped(shop) or _declared(shop))


def find_roots(shop: Workshop) -> dict[str, list[str]]:
    """Return the folders of each cluster."""
    sure = _bootstrapped(shop)
    others = [
        each for each in _entries(shop) if not any(is_within(each, root) or is_within(root, each) for root in sure)
    ]
    named = [each for each in others if {"clusters"} & {*each.split("/")}]
    likely = named if sure else named or [each for each in others if _PLUMBING & {*each.split("/")[-2:]}] or others
    roots: dict[str, list[str]] = {}
    for folder in sorted({*sure, *likely}):
        roots.setdefault(_name(folder, is_alone=len(sure) + len(likely) == 1), []).append(folder)
    return roots


def _name(folder: str, *, is_alone: bool) -> str:
    steps = folder.split("/")
    if "clusters" in steps[:-1]:
        steps = steps[steps.index("clusters") + 1 :]
    elif is_alone and not _PLUMBING & {*steps}:
        return DEFAULT_CLUSTER
    return slug("-".join(step for step in steps if step not in _PLUMBING), DEFAULT_CLUSTER)


def _declared(shop: Workshop) -> list[tuple[str, Manifest]]:
    return [(file, each) for file, each in shop.survey.holding(GROUP, shop.survey.candidates) if is_kustomization(each)]


def _bootstrapped(shop: Workshop) -> set[str]:
    """`flux bootstrap` writes its files one folder below a cluster's. The Flux Operator names it in a FluxInstance."""
    survey = shop.survey
    syncs = [path for path in survey.candidates if posixpath.basename(path).startswith("gotk-sync.")]
    roots = {folder_of(folder_of(path)) for path in syncs}
    for _, manifest in survey.holding("FluxInstance", survey.candidates):
        path = dig(manifest, "spec", "sync", "path")
        if manifest["kind"] == "FluxInstance" and path and shop.tree.is_folder(tree_path(path)):
            roots.add(tree_path(path))
    return roots


def _entries(shop: Workshop) -> list[str]:
    """Return the folders of Kustomizations that are not under another's path, or that are under their own."""
    tree, declared = shop.tree, _declared(shop)
    paths = {(file, tree_path(dig(each, "spec", "path"))) for file, each in declared}
    paths = {(file, path) for file, path in paths if tree.is_folder(path)}
    reads = {path: read_by(tree, resources_of(tree, path)).files for path in {path for _, path in paths}}
    users = [folder_of(path) for path in shop.survey.candidates if is_kustomization_file(path)]
    entries: dict[str, list[str]] = {}
    for file in dict.fromkeys(file for file, _ in declared):
        # A path of "." is mostly another repository's root.
        above = [
            (other, path) for other, path in paths if path != "." and (is_within(file, path) or file in reads[path])
        ]
        own = [path for other, path in above if other == file and file in reads[path]]
        if not any(other != file and not any(other in reads[each] for each in own) for other, _ in above):
            for folder in own[:1] or _users_of(shop, file, users) or [_cluster_folder(file, declared)]:
                entries.setdefault(folder, []).append(file)
    kept = [each for each in entries if not _NO_CLUSTERS & {*each.split("/")}] or list(entries)
    return [each for each in kept if not any(each != other and is_within(each, other) for other in kept)]


def _users_of(shop: Workshop, file: str, folders: list[str]) -> list[str]:
    """Return the outermost kustomizations that take a file in."""
    reads = {folder: files for folder in folders if file in (files := read_by(shop.tree, [folder]).files)}
    return [each for each in reads if not any(reads[each] < files for files in reads.values())]


def _cluster_folder(file: str, declared: list[tuple[str, Manifest]]) -> str:
    """Subfolders of clusters/NAME are its parts, unless they repeat one another and so are clusters themselves."""
    steps = folder_of(file).split("/")
    if "clusters" not in steps[:-1]:
        return folder_of(file)
    folder = "/".join(steps[: steps.index("clusters") + 2])
    counts = Counter(Ref.of(each) for other, each in declared if is_within(other, folder))
    return folder if max(counts.values()) == 1 else folder_of(file)
