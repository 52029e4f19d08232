"""The one way in which a project's files change: under its lock, as a new revision with its index.

The callers are actions, which have checked the user's right, and the refresh of a source. They write the event.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Max

from apps.accounts.models import User
from apps.base.errors import ConflictError
from apps.projects.contents import project_of, store_tree
from apps.projects.gathering import Gathered, InHand, gather_for_edit, gather_in_hand
from apps.projects.indexing import index_templates
from apps.projects.models import Project, Revision
from apps.projects.signals import revision_indexed
from apps.projects.sources import index_sources, retry_waiting
from pilotage.project import editing, model
from pilotage.project.bases import may_name_bases
from pilotage.project.loading import load_project
from pilotage.project.problems import InvalidProjectError
from pilotage.sources.collecting import PROJECT_FILES
from pilotage.sources.tree import Tree


@contextmanager
def locked(project: Project) -> Iterator[None]:
    """Hold a transaction in which `project.revision` is the current one, and nobody else changes it or its index."""
    with transaction.atomic():
        # `no_key` lets others go on inserting rows that point to the project, such as a plan's events.
        current = Project.objects.select_for_update(no_key=True).filter(pk=project.pk).first()
        if current is None:
            raise ConflictError(f"The project {project} has just been deleted.")
        project.revision = before = current.revision
        try:
            yield
        except Exception:
            project.revision = before
            raise


def current_files(project: Project) -> model.Project:
    """Return the current revision loaded or, before the first, an empty project to start from."""
    return project_of(project.revision) if project.revision else load_project(editing.new_project(project.name))


def require_editable(project: Project) -> None:
    if project.follows_a_source:
        raise ConflictError(
            f"The project {project} follows a source, so its files change only there. Commit the change, or override "
            "a value in Pilotage.",
            code="follows_source",
        )


def commit(
    actor: User | None,
    project: Project,
    files: model.Project,
    message: str,
    bind: Mapping[str, str],
    gathered: Gathered | None,
    own_origins: Sequence[Mapping[str, str]] = (),
) -> Revision:
    """Make `files` current in a locked project. The same content from the same origins makes no new revision.

    Without `gathered`, its template sources and remote bases are those of the revision before it.
    """
    digest = store_tree(files.tree)
    revision = project.revision
    kept = [each for each in revision.origins if each["source"]] if revision else []
    origins = [*own_origins, *(gathered.origins if gathered else kept)]
    if revision is None or (revision.digest, revision.origins) != (digest, origins):
        project.revision = revision = new_revision(actor, project, files, message, digest=digest, origins=origins)
        project.save(update_fields=["revision"])
    if gathered:
        index_sources(project, gathered)
    if actor:
        retry_waiting(project)
    index_templates(project, files)
    revision_indexed.send(Project, project=project, actor=actor, bind=bind)
    return revision


def new_revision(
    actor: User | None, project: Project, files: model.Project, message: str, **fields: object
) -> Revision:
    """Give stored files the next number of a locked project."""
    last = project.revisions.aggregate(last=Max("number"))["last"] or 0
    warnings = [warning.as_dict() for warning in files.warnings]
    return project.revisions.create(number=last + 1, message=message, warnings=warnings, author=actor, **fields)


@contextmanager
def errors_only() -> Iterator[None]:
    """The errors come from the edit. The warnings may be about clusters that its author may not see."""
    try:
        yield
    except InvalidProjectError as error:
        raise InvalidProjectError(problem for problem in error.problems if problem.severity == "error") from None


def load_edit(tree: Tree) -> model.Project:
    with errors_only():
        return load_project(tree)


def fetch_for_edit(project: Project, edit: Callable[[model.Project], Tree]) -> InHand:
    """Fetch, before the project is locked, the sources that an edit of its files will need."""
    require_editable(project)
    before = current_files(project)
    if not _may_change_sources(before, tree := edit(before)):
        return {}
    with errors_only():
        return gather_for_edit(project, tree)


def commit_edit(user: User, project: Project, tree: Tree, message: str, in_hand: InHand | None = None) -> bool:
    """Commit an edit of `current_files`, and return whether it changed anything.

    A remote base that it is the first to need, and that is not in hand, is left for a worker to fetch.
    """
    require_editable(project)
    before = project.revision
    with errors_only():
        is_gathered = _may_change_sources(current_files(project), tree)
        gathered = gather_in_hand(project, tree, in_hand or {}) if is_gathered else None
        files = gathered.files if gathered else load_project(tree)
    return commit(user, project, files, message, {}, gathered) != before


def _may_change_sources(before: model.Project, tree: Tree) -> bool:
    is_declared_anew = any(before.tree.get(name) != tree.get(name) for name in PROJECT_FILES)
    return is_declared_anew or may_name_bases(tree) or may_name_bases(before.tree)
