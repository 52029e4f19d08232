"""The remote bases that a project's kustomizations name, mounted in its tree so that builds need no network."""

import posixpath
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from pilotage.errors import PilotageError
from pilotage.project import mounts
from pilotage.project.gathering import too_much
from pilotage.project.merging import merge_overlay
from pilotage.project.model import Project, Template, locate
from pilotage.project.places import Place
from pilotage.project.problems import InvalidProjectError, Report
from pilotage.project.schema.cluster import Instance
from pilotage.project.schema.template import Kustomization
from pilotage.sources import limits
from pilotage.sources.bases.names import RemoteBase
from pilotage.sources.bases.references import Named, reach
from pilotage.sources.kustomization import KUSTOMIZATION_NAMES
from pilotage.sources.tree import Tree

# Gives a base's files, or raises the cause. None means that it is left for later, which is no fault.
Getter = Callable[[RemoteBase], Tree | None]

# Zero bytes are those of UTF-16. A generator or a transformer may name a URL in a file of its own.
_MAY_BE_REMOTE = re.compile(rb"(?i)://|@|github\.com|\\|\0|generators|transformers|validators")


class _LimitError(PilotageError):
    """Trying again would not help."""


@dataclass(frozen=True)
class Bases:
    """By name. `tree` has those that could be had mounted, and no others. `unfetched` gives the cause for any other."""

    tree: Tree
    named: dict[str, Named] = field(default_factory=dict)
    unfetched: dict[str, str] = field(default_factory=dict)
    past_limits: set[str] = field(default_factory=set)


def may_name_bases(tree: Tree) -> bool:
    """A quick look, which errs towards yes."""
    return any(_MAY_BE_REMOTE.search(tree[path]) for path in tree if path.endswith(KUSTOMIZATION_NAMES))


def gather_bases(tree: Tree, folders: Iterable[str], get: Getter) -> Bases:
    """Mount what builds of these folders need, and what that needs in turn. None is begun past a limit."""
    tree, folders = mounts.without_bases(tree), list(folders)
    named: dict[str, Named] = {}
    trees: dict[str, Tree] = {}
    unfetched: dict[str, str] = {}
    past_limits = set()
    deadline = time.monotonic() + limits.MAX_GATHERING_SECONDS
    for depth in range(limits.MAX_BASE_DEPTH + 1):
        new = {name: each for name, each in _named_from(tree, folders).items() if name not in named}
        if not new:
            break
        for name, each in new.items():
            named[name] = each
            try:
                _check_limits(len(named), depth, deadline)
                if (files := get(each.base)) is not None:
                    if most := too_much([*trees.values(), files]):
                        raise _LimitError(f"Together, the remote bases come to more than {most}. Use fewer.")
                    trees[name] = files
            except PilotageError as error:
                unfetched[name] = str(error)
                if isinstance(error, _LimitError):
                    past_limits.add(name)
        tree = mounts.with_sources(tree, {name: trees[name] for name in new if name in trees})
    return Bases(tree, named, unfetched, past_limits)


def with_bases(project: Project, get: Getter, excused: Collection[str] = ()) -> tuple[Project, Mapping[str, Named]]:
    """Return it with the bases of all its templates, so that adding an instance needs no fetch, and those bases.

    One that cannot be had is an error only if a cluster deploys it, and not by way of one that is `excused`.
    """
    if not may_name_bases(project.tree):
        return replace(project, tree=mounts.without_bases(project.tree)), {}
    deployed, folders = _folders_of(project)
    bases = gather_bases(project.tree, folders, get)
    report, needed = Report(), _named_from(bases.tree, deployed, excused) if bases.unfetched else {}
    report.extend(project.warnings)
    for name, cause in bases.unfetched.items():
        named = needed.get(name) or bases.named[name]
        place = Place(named.file, _line_of(bases.tree, named))
        message = f"The remote base {named.base.address} cannot be fetched. {cause}"
        report.add(place.error(message) if name in needed else place.warning(message))
    if report.error_count:
        raise InvalidProjectError(report.problems)
    kept = {name: named for name, named in bases.named.items() if name not in bases.past_limits}
    return replace(project, tree=bases.tree, warnings=report.problems), kept


def lacking(project: Project) -> frozenset[str]:
    """Return the names of the bases that it names and has not got."""
    named = _named_from(project.tree, _folders_of(project)[1]) if may_name_bases(project.tree) else {}
    return frozenset(name for name, each in named.items() if not mounts.base_in(project.tree, each.base))


def _folders_of(project: Project) -> tuple[list[str], list[str]]:
    """Return the folders that clusters build, and all that any could, with those first."""
    offered = [
        folder
        for template in project.templates.values()
        for own in template.kustomizations
        for folder in _folders(template, own, None)
    ]
    deployed, switched_off = _of_instances(project)
    return deployed, list(dict.fromkeys([*deployed, *offered, *switched_off]))


def _check_limits(count: int, depth: int, deadline: float) -> None:
    if count > limits.MAX_BASES:
        raise _LimitError(f"A project has at most {limits.MAX_BASES} remote bases. Copy some into the project.")
    if depth == limits.MAX_BASE_DEPTH:
        raise _LimitError(f"It lies inside {depth} other remote bases, which is too deep. Name it from further out.")
    if time.monotonic() > deadline:
        raise PilotageError(f"The others took over {limits.MAX_GATHERING_SECONDS} seconds. Add them a few at a time.")


def _named_from(tree: Tree, folders: Iterable[str], but: Collection[str] = ()) -> dict[str, Named]:
    """Return what builds of these folders name, also from inside the bases that are mounted."""
    named: dict[str, Named] = {}
    pending = [each for folder in folders for each in _built_from(tree, folder)]
    while pending:
        found, pending = reach(tree, pending[::-1]).remote, []
        for each in (each for each in found if each.base.name not in but):
            if named.setdefault(each.base.name, each) is each and (path := mounts.base_in(tree, each.base)):
                pending.append(path)
    return named


def _built_from(tree: Tree, folder: str) -> Iterator[str]:
    """A folder with no kustomization stands for the subfolders that have one."""
    having = {posixpath.dirname(path) or "." for path in tree.under(folder) if _is_kustomization(path)}
    for each in sorted(having):
        steps = posixpath.relpath(f"/{each}", f"/{folder}").split("/")
        above = (posixpath.normpath(posixpath.join(folder, *steps[:end])) for end in range(len(steps)))
        if each == folder or (having.isdisjoint(above) and not any(step.startswith(".") for step in steps)):
            yield each


def _is_kustomization(path: str) -> bool:
    return posixpath.basename(path) in KUSTOMIZATION_NAMES


def _of_instances(project: Project) -> tuple[list[str], list[str]]:
    """Return the folders that clusters build, and those that they would once an instance is switched on."""
    folders: dict[bool, dict[str, None]] = {True: {}, False: {}}
    for instance in (each for cluster in project.clusters.values() for each in cluster.instances):
        template = project.templates[instance.template_name]
        for own in template.kustomizations:
            folders[instance.enabled and instance.deploys(own)] |= dict.fromkeys(_folders(template, own, instance))
    return list(folders[True]), list(folders[False])


def _folders(template: Template, own: Kustomization, instance: Instance | None) -> list[str]:
    if own.chart:
        return []
    override = instance.override(own.name) if instance else None
    path = locate(template.folder, (override and override.path) or own.path)
    components = (merge_overlay(own, override) if override else own).components or ()
    return [path, *(locate(path, component) for component in components)]


def _line_of(tree: Tree, named: Named) -> int:
    before, found, _ = tree[named.file].partition(named.base.text.encode())
    return before.count(b"\n") + 1 if found else 1
