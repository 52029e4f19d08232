"""A project's files, loaded with the template sources that they declare and the remote bases that they name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from apps.projects.contents import project_of, stored_tree, tree_of
from apps.projects.fetching import Copy, fetch_anew
from apps.projects.models import Project, Revision, Source, SourceRevision
from pilotage.errors import PilotageError
from pilotage.project import model
from pilotage.project.bases import lacking, may_name_bases, with_bases
from pilotage.project.gathering import gather_trees
from pilotage.project.loading import declared_sources, load_project
from pilotage.project.mounts import folder_of, mounted, source_in
from pilotage.project.problems import InvalidProjectError
from pilotage.project.schema.sources import TemplateSource
from pilotage.sources.bases.names import RemoteBase, is_base
from pilotage.sources.bases.references import Named
from pilotage.sources.origin import Origin
from pilotage.sources.tree import Tree

# What fetching each source gave, by name: its content, or why there is none.
InHand = Mapping[str, Copy | PilotageError]
Fetcher = Callable[[Origin], Copy]


@dataclass(frozen=True)
class Gathered:
    """By name. A remote base has no copy if it could not be fetched, or is left for a worker to fetch."""

    files: model.Project
    declared: dict[str, TemplateSource | Named]
    copies: dict[str, Copy]
    fetched: InHand

    @property
    def origins(self) -> list[dict[str, str]]:
        names = sorted(self.copies, key=lambda name: (is_base(name), name))
        return [self.copies[name].row.described(name) for name in names]


def gather(project: Project, tree: Tree, newest_of: frozenset[str] = frozenset()) -> Gathered:
    """Only a source that is new to the project is fetched. Any other is as it is in use, or as it was last fetched."""
    lacked = _lacked_by(project.revision)
    return _Gatherer(_rows_of(project), _fetcher(project), newest_of=newest_of, lacked=lacked).gather(tree)


def gather_for_edit(project: Project, tree: Tree) -> InHand:
    """Fetch what `gather_in_hand` will need. No edit waits for a base that the project has been doing without."""
    lacked = _lacked_by(project.revision)
    return _Gatherer(_rows_of(project), _fetcher(project), lacked=lacked, retries=False).gather(tree).fetched


def gather_anew(fetch: Fetcher, tree: Tree) -> Gathered:
    """As `gather`, for a project that is yet to be made."""
    return _Gatherer({}, fetch).gather(tree)


def gather_in_hand(project: Project, tree: Tree, in_hand: InHand) -> Gathered:
    """As `gather`, for a locked project, so nothing is fetched."""
    lacked = _lacked_by(project.revision)
    return _Gatherer(_rows_of(project), None, dict(in_hand), lacked=lacked, retries=False).gather(tree)


def with_bases_kept(
    files: model.Project, older: Revision, in_hand: InHand
) -> tuple[model.Project, list[Mapping[str, str]]]:
    """Return an edit of an older revision, and its origins. The bases that it had stay as they were then."""
    described = {each["source"]: each for each in older.origins}

    def get(base: RemoteBase) -> Tree:
        if tree := source_in(files.tree, base.name):
            return tree
        copy = in_hand.get(base.name) or PilotageError("The files changed meanwhile. Try again.")
        if isinstance(copy, PilotageError):
            raise copy
        described[base.name] = copy.row.described(base.name)
        return copy.tree

    edited, named = with_bases(files, get, _lacked_by(older))
    return edited, [each for name, each in described.items() if name in named or not is_base(name)]


def fetch_new_bases(project: Project, files: model.Project, older: Revision) -> InHand:
    """Get what `with_bases_kept` will need."""
    gatherer = _Gatherer(_rows_of(project), _fetcher(project))
    with_bases(files, lambda base: source_in(files.tree, base.name) or gatherer.base(base), _lacked_by(older))
    return gatherer.copies | gatherer.fetched


def _lacked_by(revision: Revision | None) -> frozenset[str]:
    """A change is not to blame for a base that was missing before it, so that is only a warning."""
    try:
        return lacking(project_of(revision)) if revision and may_name_bases(tree_of(revision)) else frozenset()
    except InvalidProjectError:
        return frozenset()


def _fetcher(project: Project) -> Fetcher:
    return partial(fetch_anew, project, is_own=False)


def _rows_of(project: Project) -> dict[str, Source]:
    return {row.name: row for row in Source.objects.filter(project=project).select_related("in_use", "latest")}


@dataclass
class _Gatherer:
    """With no `fetch`, it fetches nothing. Without `retries`, the bases that are `lacked` are left to a worker."""

    rows: Mapping[str, Source]
    fetch: Fetcher | None
    fetched: dict[str, Copy | PilotageError] = field(default_factory=dict)
    newest_of: frozenset[str] = frozenset()
    copies: dict[str, Copy] = field(default_factory=dict)
    lacked: frozenset[str] = frozenset()
    retries: bool = True

    def gather(self, tree: Tree) -> Gathered:
        declared = declared_sources(tree)
        trees, unfetched = gather_trees(declared, self._template_source)
        files, named = with_bases(load_project(mounted(tree, trees), unfetched), self.base, self.lacked)
        copies = {
            name: copy for name, copy in self.copies.items() if files.tree.is_folder(folder_of(name)) or name in trees
        }
        return Gathered(files, {**declared, **named}, copies, self.fetched)

    def base(self, base: RemoteBase) -> Tree | None:
        """Its name says all that decides its content. Only the password in its URL may have changed."""
        known, row = self._known(base.name), self.rows.get(base.name)
        if base.name in self.lacked and not (known or self.retries):
            raise PilotageError(
                row.error if row and row.failures else "It is left to a worker. See the project's Sources."
            )
        return self._get(base, known)

    def _template_source(self, spec: TemplateSource) -> Tree:
        is_same = spec.name in self.rows and self.rows[spec.name].origin == spec.origin
        tree = self._get(spec, self._known(spec.name) if is_same else None)
        if tree is None:
            raise PilotageError("It changed meanwhile. Try again.")
        return tree

    def _known(self, name: str) -> SourceRevision | None:
        if (row := self.rows.get(name)) is None:
            return None
        return row.latest if name in self.newest_of else row.in_use

    def _get(self, spec: TemplateSource | RemoteBase, known: SourceRevision | None) -> Tree | None:
        if self.fetch and not known:
            try:
                self.fetched[spec.name] = self.fetch(spec.origin)
            except PilotageError as error:
                self.fetched[spec.name] = error
        copy = Copy(known, stored_tree(known.digest)) if known else self.fetched.get(spec.name)
        if isinstance(copy, PilotageError):
            raise copy
        if copy:
            self.copies[spec.name] = copy
        return copy.tree if copy else None
