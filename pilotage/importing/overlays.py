"""A kustomize tree: each kustomization that no other uses is an instance, on the cluster that its path names."""

import posixpath
from collections import Counter
from dataclasses import dataclass, replace

from pilotage.importing.environments import is_sample, is_shared, split_cluster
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
    aside: str = ""
    """Why it is taken not to be meant for a cluster."""


def import_overlays(shop: Workshop, name: str) -> Clusters:
    tops = _tops(shop)
    shop.build(top.unit for top in tops)
    _part_variants([top for top in tops if not top.aside])
    names: dict[str, str] = {}
    for found in dict.fromkeys(top.cluster for top in tops if top.cluster):
        names[found] = free_name(slug(found, DEFAULT_CLUSTER), names.values())
    clusters: Clusters = {each: [] for each in names.values()}
    if clusters:
        tops = [top for top in tops if top.cluster or not (top.steps and is_shared(top.steps[-1]))]
        tops = [top for top in tops if not _is_bare_base(shop, top, tops)]
    _name(tops, name)
    for top in tops:
        if top.aside:
            top.unit.enabled = False
            reason = f"The instance {top.unit.name} is switched off, as {top.aside}."
            shop.omit(top.unit.file, reason, "To deploy it, remove `enabled: false` in cluster.yaml.")
        elif clusters and not top.cluster:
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
    aside = {folder: why for folder in files if (why := _why_aside(folder, files))}
    aside = aside if len(aside) < len(files) else {}
    tops = []
    for folder, file in files.items():
        cluster, steps = ("", folder.split("/")) if folder in aside else split_cluster(folder)
        others = [other for other in files if folder in aside or other not in aside]
        # Two that use each other are both kept, so that their builds report the cycle.
        users = [split_cluster(other)[0] for other in others if folder in uses[other] and other not in uses[folder]]
        if all(cluster and theirs and theirs != cluster for theirs in users):
            steps = steps[:-1] if steps[-2:] == ["config", "default"] else steps
            bases = uses[folder] & files.keys()
            tops.append(_Top(Unit("", file, folder), bases, cluster, steps, aside.get(folder, "")))
    return tops


def _why_aside(folder: str, files: dict[str, str]) -> str:
    """What kubebuilder leaves beside config/default is a part of that, or optional, or for making a bundle."""
    if is_sample(folder):
        return "it lies among samples or tests"
    parent, name = posixpath.split(folder)
    is_operator = posixpath.basename(parent) == "config" and {f"{parent}/default", f"{parent}/manager"} <= files.keys()
    if is_operator and name != "default" and not split_cluster(name)[0]:
        return f"an operator is deployed by {parent}/default, which does not use it"
    return ""


def _is_bare_base(shop: Workshop, top: _Top, tops: list[_Top]) -> bool:
    """One that only passes on what the clusters' overlays build on would deploy the app a second time. Say so."""
    if top.cluster or top.aside:
        return False
    sharing = [each for each in tops if each.cluster and not each.bases.isdisjoint(top.bases)]
    theirs = {path for each in sharing for path in each.unit.read}
    is_above = any(is_within(each.unit.folder, top.unit.folder) for each in sharing)
    adds_nothing = top.unit.read - theirs <= {top.unit.file}
    if not (sharing and (is_above or (adds_nothing and _only_lists(shop, top.unit.file)))):
        return False
    reason = "It is left out, as the clusters' overlays build on the same base, which would be deployed twice."
    shop.leave_out(top.unit.file, reason, "If a cluster runs it, move it to overlays/NAME and import again.")
    return True


def _only_lists(shop: Workshop, file: str) -> bool:
    try:
        return read_kustomization(shop.tree, file).keys() <= {"apiVersion", "kind", "metadata", "resources", "bases"}
    except RenderError:
        return False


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
    for top, path in sorted(zip(tops, paths, strict=True), key=lambda each: (bool(each[0].aside), not each[0].cluster)):
        wanted = slug("-".join(path if counts[path[-1:]] > 1 else path[-1:]), project)
        top.unit.name = free_name(wanted, {name for cluster, name in taken if top.cluster in ("", cluster)})
        taken.add((top.cluster, top.unit.name))


def _loose(shop: Workshop, units: list[Unit], name: str) -> list[Unit]:
    """With no overlays to say otherwise, manifests outside every kustomization's folder are deployed too."""
    folders = {folder_of(path) for path in shop.survey.candidates if is_kustomization(path)}
    read = {path for unit in units for path in unit.read}
    outside = [path for path in shop.survey.candidates if not any(is_within(path, each) for each in folders)]
    if not (
        files := manifests_among(
            shop, [path for path in outside if path not in read and not is_sample(folder_of(path))]
        )
    ):
        return []
    loose = [unit_of(shop, free_name(name, {unit.name for unit in units}), files)]
    shop.build(loose)
    return loose
