"""The one way in which a project's files change: under its lock, as a new revision with its index.

The callers are actions, which have checked the user's right and write the event.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.db import transaction

from apps.accounts.models import User
from apps.base.errors import ConflictError
from apps.projects.contents import project_of, store_tree
from apps.projects.indexing import index_templates
from apps.projects.models import Project, Revision
from apps.projects.signals import revision_indexed
from pilotage.project import editing, model
from pilotage.project.loading import load_project
from pilotage.project.problems import InvalidProjectError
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


def commit(user: User, project: Project, files: model.Project, message: str, bind: Mapping[str, str]) -> Revision:
    """Make `files` current in a locked project. The same content makes no new revision."""
    digest = store_tree(files.tree)
    revision = project.revision
    if revision is None or revision.digest != digest:
        project.revision = revision = Revision.objects.create(
            project=project,
            number=revision.number + 1 if revision else 1,
            digest=digest,
            message=message,
            warnings=[warning.as_dict() for warning in files.warnings],
            author=user,
        )
        project.save(update_fields=["revision"])
    index_templates(project, files)
    revision_indexed.send(Project, project=project, actor=user, bind=bind)
    return revision


def commit_edit(user: User, project: Project, tree: Tree, message: str) -> bool:
    """Commit an edit of `current_files`, and return whether it changed anything."""
    try:
        files = load_project(tree)
    except InvalidProjectError as error:
        # The errors come from the edit. The warnings may be about clusters that its author may not see.
        raise InvalidProjectError(problem for problem in error.problems if problem.severity == "error") from None
    before = project.revision
    return commit(user, project, files, message, {}) != before
