"""Projects, their revisions, and edits of their templates and files."""

from collections.abc import Mapping

from django.db import transaction

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.activity.actions import record
from apps.base.errors import ConflictError
from apps.base.names import require_name
from apps.projects.contents import tree_of
from apps.projects.models import Project, Revision, Template
from apps.projects.revisions import commit, commit_edit, current_files, locked
from apps.projects.signals import project_deleting
from pilotage.project import editing
from pilotage.project.loading import load_project
from pilotage.sources.archive import write_archive
from pilotage.sources.tree import Tree


def create_project(user: User, name: str, description: str = "") -> Project:
    require(user, Right.ADMINISTER)
    require_name("project", name)
    with transaction.atomic():
        project, created = Project.objects.get_or_create(name=name, defaults={"description": description})
        if not created:
            raise ConflictError(f"There is already a project {name}. Choose another name.", code="name_taken")
        record(user, "project.created", f"created the project {project}", project_id=project.pk)
    return project


def edit_project(user: User, project: Project, *, description: str) -> None:
    require(user, Right.OPERATE, project)
    with locked(project):
        before, after = {"description": project.description}, {"description": description}
        if before != after:
            project.description = description
            project.save(update_fields=["description"])
            message = f"edited the project {project}"
            record(user, "project.edited", message, project_id=project.pk, before=before, after=after)


def delete_project(user: User, project: Project) -> None:
    """Delete a project with its history and clusters, unless a cluster has credentials. No cluster is touched."""
    require(user, Right.ADMINISTER, project)
    with locked(project):
        project_deleting.send(Project, project=project, actor=user)
        Project.objects.filter(pk=project.pk).delete()
        record(user, "project.deleted", f"deleted the project {project}")


def upload_revision(
    user: User, project: Project, tree: Tree, *, message: str = "", bind: Mapping[str, str] | None = None
) -> Revision:
    """Make `tree` the project's files. `bind` gives clusters, by their names in the files, other names in Pilotage."""
    require(user, Right.OPERATE, project)
    files = load_project(tree)
    with locked(project):
        before = project.revision
        revision = commit(user, project, files, message, bind or {})
        if revision != before:
            record(
                user,
                "revision.uploaded",
                f"uploaded revision {revision.number} of {project}",
                project_id=project.pk,
                before={"revision": str(before)} if before else None,
                after={"revision": str(revision)},
            )
    return revision


def read_files(user: User, revision: Revision) -> Tree:
    """Files hold Secrets and sensitive values unmasked, so only those who could replace them may read them."""
    require(user, Right.OPERATE, revision.project)
    return tree_of(revision)


def export_revision(user: User, revision: Revision) -> bytes:
    """Return a revision's files as a tar.gz, in a folder named after the project."""
    project = revision.project
    archive = write_archive(read_files(user, revision), project.name)
    record(user, "revision.exported", f"exported revision {revision.number} of {project}", project_id=project.pk)
    return archive


def put_template(
    user: User,
    project: Project,
    name: str,
    manifests: Mapping[str, bytes],
    *,
    namespace: str = "",
    defaults: Mapping[str, str] | None = None,
    replace: bool = True,
) -> Template:
    """Make a template from manifests, by file name. Without `replace`, the name must be new."""
    require(user, Right.OPERATE, project)
    require_name("template", name)
    with locked(project):
        files = current_files(project)
        exists = name in files.templates
        if exists and not replace:
            raise ConflictError(f"{project} already has a template {name}. Choose another name.", code="name_taken")
        tree = editing.put_template(files, name, manifests, namespace=namespace, defaults=defaults or {})
        if commit_edit(user, project, tree, f"{'Replace' if exists else 'Add'} the template {name}"):
            done = "replaced" if exists else "added"
            record(user, f"template.{done}", f"{done} the template {name} in {project}", project_id=project.pk)
        return project.templates.get(name=name)


def remove_template(user: User, template: Template) -> None:
    project = template.project
    require(user, Right.OPERATE, project)
    with locked(project):
        files = current_files(project)
        if commit_edit(user, project, editing.remove_template(files, template.name), f"Remove the template {template}"):
            record(user, "template.removed", f"removed the template {template} from {project}", project_id=project.pk)


def put_file(user: User, project: Project, path: str, content: bytes) -> None:
    require(user, Right.OPERATE, project)
    with locked(project):
        if commit_edit(user, project, editing.put_file(current_files(project), path, content), f"Save {path}"):
            record(user, "file.saved", f"saved {path} in {project}", project_id=project.pk)


def remove_file(user: User, project: Project, path: str) -> None:
    require(user, Right.OPERATE, project)
    with locked(project):
        if commit_edit(user, project, editing.remove_file(current_files(project), path), f"Remove {path}"):
            record(user, "file.removed", f"removed {path} from {project}", project_id=project.pk)
