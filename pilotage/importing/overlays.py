"""A kustomize tree: each kustomization that no other uses is an instance, on the cluster that its path names."""

import posixpath
from collections import Counter
from dataclasses import dataclass, replace

from pilotage.importing.environments import is_shared, split_cluster
from pilotage.importing.plain import manifests_among, unit_of
from pilotage.importing.survey import folder_of, is_kustomization, is_within
from pilotage.importing.units import DEFAULT_CLUSTER, Clusters, Unit, free_name, slug
from pilotage.importing.workshop import Workshop, read_by
from pilotage.objects import NAMESPACE, ObjectKey
from pilotage.render.folders import read_kustomization
from pilotage.render.result import RenderError

# Folders whose subfolders are different things, even when they share a base.
_COLLECTIONS = {"apps", "applications", "services", "microservices", "workloads", "tenants", "teams", "namespaces"}
_PLUMBING = {"k8s", "kubernetes", "kustomize", "manifests", "deploy", "deployment", "config", "base", "overlays", "app"}


@dataclass
class _Top:
    unit: Unit
    bases: set[str]
    cluster: str
    steps: list[str]


def import_overlays(shop: Workshop, name: str) -> Clusters:
    tops = _tops(shop)
    shop.build(top.unit for top in tops)
    _part_variants(tops)
    names: dict[str, str] = {}
    for found in dict.fromkeys(top.cluster for top in tops if top.cluster):
        names[found] = free_name(slug(found, DEFAULT_CLUSTER), names.values())
    clusters: Clusters = {each: [] for each in names.values()}
    if clusters:
        tops = [top for top in tops if top.cluster or not (top.steps and is_shared(top.steps[-1]))]
    _name(tops, name)
    for top in sorted(tops, key=lambda each: bool(each.cluster)):
        if clusters and not top.cluster:
            reason = "It has no overlays, and its path names no cluster, so every cluster gets it."
            shop.note(top.unit.file, reason, f"Remove {top.unit.name} from each cluster.yaml that should not have it.")
    if not clusters:
        units = [top.unit for top in tops]
        units += _loose(shop, units, name)
        return {DEFAULT_CLUSTER: units} if units else {}
    for cluster, units in clusters.items():
        for top in tops:
            if not top.cluster or names[top.cluster] == cluster:
                own = free_name(top.unit.name, {each.name for each in units})
                units.append(replace(top.unit, name=own, patches=[], versions=[], needs=[]))
    return clusters


def _tops(shop: Workshop) -> list[_Top]:
    """An overlay that only other clusters' overlays build on is still its own cluster's."""
    files = {folder_of(path): path for path in shop.survey.candidates if is_kustomization(path)}
    files = {folder: file for folder, file in files.items() if not _is_component(shop, file)}
    uses = {
        folder: {folder_of(each) for each in read_by(shop.tree, [folder]).files if is_kustomization(each)}
        for folder in files
    }
    tops = []
    for folder, file in files.items():
        cluster, steps = split_cluster(folder)
        # Two that use each other are both kept, so that their builds report the cycle.
        users = [split_cluster(other)[0] for other in files if folder in uses[other] and other not in uses[folder]]
        if all(cluster and theirs and theirs != cluster for theirs in users):
            tops.append(_Top(Unit("", file, folder), (uses[folder] & files.keys()), cluster, steps))
    return tops


def _is_component(shop: Workshop, file: str) -> bool:
    try:
        return read_kustomization(shop.tree, file).get("kind") == "Component"
    except RenderError:
        return False


def _part_variants(tops: list[_Top]) -> None:
    """Overlays of one base are clusters whatever they are called, and two that give one object cannot share one."""
    found = [top for top in tops if any(_are_variants(top, other) for other in tops if other is not top)]
    for top in found:
        last = top.steps.pop() if top.steps else ""
        top.cluster = "-".join(filter(None, (top.cluster, last)))


def _are_variants(one: _Top, other: _Top) -> bool:
    if one.cluster != other.cluster or one.bases.isdisjoint(other.bases):
        return False
    keys = [{ObjectKey.of(each) for each in top.unit.objects} for top in (one, other)]
    keys = [{key for key in each if key.group_kind != NAMESPACE} for each in keys]
    if 2 * len(keys[0] & keys[1]) > min(map(len, keys)):
        return True
    parent = posixpath.dirname(one.unit.folder)
    are_beside = parent == posixpath.dirname(other.unit.folder) and posixpath.basename(parent) not in _COLLECTIONS
    return are_beside and not one.cluster and one.bases - {one.unit.folder} == other.bases - {other.unit.folder}


def _name(tops: list[_Top], project: str) -> None:
    """An app is called after its folder and, where two would share a name, after its whole path."""
    paths = [tuple(step for step in top.steps if step.lower() not in _PLUMBING) for top in tops]
    counts = Counter(path[-1:] for path in set(paths))
    taken: set[tuple[str, str]] = set()
    for top, path in zip(tops, paths, strict=True):
        wanted = slug("-".join(path if counts[path[-1:]] > 1 else path[-1:]), project)
        top.unit.name = free_name(wanted, {name for cluster, name in taken if cluster == top.cluster})
        taken.add((top.cluster, top.unit.name))


def _loose(shop: Workshop, units: list[Unit], name: str) -> list[Unit]:
    """With no overlays to say otherwise, manifests outside every kustomization's folder are deployed too."""
    folders = {folder_of(path) for path in shop.survey.candidates if is_kustomization(path)}
    read = {path for unit in units for path in unit.read}
    outside = [path for path in shop.survey.candidates if not any(is_within(path, each) for each in folders)]
    if not (files := manifests_among(shop, [path for path in outside if path not in read])):
        return []
    loose = [unit_of(shop, free_name(name, {unit.name for unit in units}), files)]
    shop.build(loose)
    return loose
