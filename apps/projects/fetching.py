"""Fetching for a project, with the credentials granted to it. Nothing is stored, and no lock may be held."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from apps.projects.contents import BorrowedBuilds, StoredBuilds, stored_tree
from apps.projects.models import Credential, Project, Source, SourceRevision
from pilotage.charts.shelf import Shelf
from pilotage.project import model
from pilotage.project.gathering import gather_trees
from pilotage.project.loading import declared_sources, load_project
from pilotage.project.mounts import mounted
from pilotage.project.schema.sources import TemplateSource
from pilotage.remote.access import Access
from pilotage.sources.git import GitOrigin
from pilotage.sources.origin import Origin
from pilotage.sources.tree import Tree


class Copy(NamedTuple):
    """A source's content in hand. `row` is not saved if it has just been fetched."""

    row: SourceRevision
    tree: Tree
    mark: str = ""


def access_of(project: Project, own: Origin | None = None) -> Access:
    """`own` is the project's own source, whose host an admin chose."""
    return Credential.objects.filter(projects=project).access(own.host if own else "")


def shelf_of(project: Project, *, stores: bool = True) -> Shelf:
    """A chart that it downloads is the one thing here that is stored, as a build is."""
    return Shelf(partial(access_of, project), StoredBuilds() if stores else BorrowedBuilds(), str(project.pk))


def git_origin(project: Project) -> GitOrigin | None:
    """Return the repository that a project follows, if it follows one."""
    own = project.sources.filter(name="").first()
    return origin if own and isinstance(origin := own.origin, GitOrigin) else None


def git_origin_at(project: Project, kind: Any, ref: str) -> GitOrigin | None:
    """As `git_origin`, at another branch, tag or commit."""
    origin = git_origin(project)
    return origin and replace(origin, kind=kind, ref=ref)


def fetch(project: Project, origin: Origin, mark: str = "", *, is_own: bool) -> Copy | None:
    """None means that it is as `mark` says."""
    fetched = origin.fetch(access_of(project, origin if is_own else None), mark, as_project=is_own)
    if fetched is None:
        return None
    row = SourceRevision(
        type=origin.type,
        address=origin.address,
        ref=origin.ref_shown,
        version=fetched.version,
        commit=fetched.commit,
        subject=fetched.subject,
        author=fetched.author,
        url=origin.commit_url(fetched.commit) if isinstance(origin, GitOrigin) else "",
    )
    return Copy(row, fetched.tree, fetched.mark)


def fetch_anew(project: Project, origin: Origin, *, is_own: bool) -> Copy:
    copy = fetch(project, origin, is_own=is_own)
    assert copy
    return copy


@dataclass(frozen=True)
class Gathered:
    """The template sources that one kustodian.yaml declares, by name: the content of each, or why there is none."""

    declared: dict[str, TemplateSource]
    copies: dict[str, Copy]
    unfetched: dict[str, str]

    def load(self, tree: Tree) -> model.Project:
        return load_project(mounted(tree, {name: each.tree for name, each in self.copies.items()}), self.unfetched)

    @property
    def origins(self) -> list[dict[str, str]]:
        return [self.copies[name].row.described(name) for name in sorted(self.copies)]


def gather(project: Project, tree: Tree, newest_of: frozenset[str] = frozenset()) -> Gathered:
    """Only a source that is new to the project is fetched. Any other is as it is in use, or as it was last fetched."""
    rows = {row.name: row for row in Source.objects.filter(project=project).select_related("in_use", "latest")}
    declared, copies = declared_sources(tree), {}

    def get(spec: TemplateSource) -> Tree:
        row = rows.get(spec.name)
        known = row and row.origin == spec.origin and (row.latest if spec.name in newest_of else row.in_use)
        copy = Copy(known, stored_tree(known.digest)) if known else fetch_anew(project, spec.origin, is_own=False)
        copies[spec.name] = copy
        return copy.tree

    trees, unfetched = gather_trees(declared, get)
    return Gathered(declared, {name: copies[name] for name in trees}, unfetched)
