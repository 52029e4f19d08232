"""Overrides as a change to the project's own files: pushed to a git branch, or given as a patch."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.text import slugify

from apps.accounts.access import Right, may, require
from apps.accounts.models import User
from apps.activity.actions import record
from apps.base.errors import ActionError, ConflictError, NotAllowedError
from apps.clusters.models import Cluster, Override
from apps.projects.fetching import access_of, git_origin
from apps.projects.models import Project
from apps.projects.revisions import current_files
from pilotage.objects import canonical
from pilotage.project import model
from pilotage.project.editing.values import Setting, Written, as_patch, write_values
from pilotage.project.loading import load_project
from pilotage.project.mounts import with_mounts_of
from pilotage.project.resolving import resolve_cluster
from pilotage.sources.git import Pushed, push_change
from pilotage.sources.tree import Tree
from pilotage.wording import listed

BRANCH_PREFIX = "pilotage/"


@dataclass(frozen=True)
class Unwritten:
    """An override that the files lack. `before` is the project's own value. A secret's values are left empty."""

    override: Override
    before: str
    after: str
    obstacle: str = ""
    is_literal: bool = False

    @property
    def cluster(self) -> Cluster:
        return self.override.instance.cluster

    @property
    def setting(self) -> Setting:
        return Setting(self.cluster.declared_name, self.override.instance.name, self.override.variable, self.after)

    def __str__(self) -> str:
        return f"{self.override.variable} to {' '.join(self.after.partition('@')[0].split())[:40]}"


def unwritten(user: User, project: Project) -> list[Unwritten]:
    require(user, Right.OPERATE, project)
    files = current_files(project)
    rows = Override.objects.filter(instance__cluster__project=project, instance__cluster__orphaned=False)
    rows = rows.select_related("instance__cluster", "set_by").order_by("variable", "instance__cluster__name", "pk")
    variables = {
        (name, instance.name): instance.variables
        for name in {row.instance.cluster.declared_name for row in rows} & files.clusters.keys()
        for instance in resolve_cluster(files, name).instances
    }
    found = []
    for row in rows:
        value = variables.get((row.instance.cluster.declared_name, row.instance.name), {}).get(row.variable)
        if value is None:
            found.append(Unwritten(row, "", "", "The project no longer has this variable."))
        elif value.is_secret:
            found.append(Unwritten(row, "", "", "A secret's value is never written to the files."))
        else:
            is_literal = any(row.variable in template.literals for template in files.templates.values())
            found.append(Unwritten(row, value.project_text or "", row.value, is_literal=is_literal))
    return found


def written(project: Project, chosen: Collection[Unwritten]) -> Written:
    return write_values(current_files(project), [each.setting for each in chosen])


def make_patch(user: User, project: Project, overrides: Collection[int] | None = None) -> bytes:
    """Return a patch of the current revision. Its paths start at the root of the repository, if there is one."""
    chosen = _chosen(user, project, overrides)
    origin = git_origin(project)
    patch = as_patch(current_files(project).tree, written(project, chosen).files, origin.path if origin else "")
    record(user, "overrides.exported", f"made a patch that sets {listed(map(str, chosen))}", project_id=project.pk)
    return patch


def push_overrides(user: User, project: Project, overrides: Collection[int] | None = None, branch: str = "") -> Pushed:
    """Commit overrides to a branch. They stay in force, and are dropped when the project follows that commit."""
    chosen = _chosen(user, project, overrides)
    if (origin := git_origin(project)) is None:
        raise ConflictError(f"{project} follows no git repository. Download the patch instead.", code="no_git")
    branch = branch or _branch_for(chosen)
    if not branch.startswith(BRANCH_PREFIX) and not may(user, Right.ADMINISTER, project):
        raise NotAllowedError(f"Only an admin pushes to any branch. Choose one that starts with {BRANCH_PREFIX}.")
    sources, wanted = current_files(project).tree, [each.setting for each in chosen]

    def change(tree: Tree) -> dict[str, bytes]:
        files = load_project(with_mounts_of(tree, sources))
        _refuse_secrets(files, wanted)
        return write_values(files, wanted).files

    email = user.email or f"{slugify(user.username)}@{urlsplit(settings.PILOTAGE_URL).hostname or 'pilotage.invalid'}"
    pushed = push_change(
        origin, access_of(project, origin), branch, change, message=_message(chosen), author=user.username, email=email
    )
    if pushed is None:
        raise ConflictError(
            f"There is nothing to push: {branch}, or the branch that the project follows, has these values already.",
            code="nothing_to_push",
        )
    record(
        user,
        "overrides.pushed",
        f"pushed a commit to {branch} that sets {listed(map(str, chosen))}",
        project_id=project.pk,
        after={"branch": branch, "commit": pushed.commit, "url": pushed.pull_request_url},
    )
    return pushed


def _chosen(user: User, project: Project, ids: Collection[int] | None) -> list[Unwritten]:
    """With no ids, all that can be written."""
    by_id = {each.override.pk: each for each in unwritten(user, project)}
    if gone := sorted({*(ids or ())} - by_id.keys()):
        raise ConflictError(
            f"{project} has no override {gone[0]}. It may have been cleared, or the project has it now."
        )
    chosen = [each for pk, each in by_id.items() if (not each.obstacle if ids is None else pk in ids)]
    for each in (each for each in chosen if each.obstacle):
        raise ActionError(f"{each.override} on {each.cluster} cannot be written. {each.obstacle}")
    if not chosen:
        raise ConflictError("There is no override to write. Choose one, or bump a version.", code="nothing_to_push")
    return chosen


def _refuse_secrets(files: model.Project, wanted: Collection[Setting]) -> None:
    """The branch may have made a variable sensitive since the project's revision."""
    for each in wanted:
        instances = files.clusters[each.cluster].instances if each.cluster in files.clusters else ()
        for template in (files.templates[one.template_name] for one in instances if one.name == each.instance):
            if (value := template.variables.get(each.variable)) and value.is_secret:
                raise ConflictError(f"On that branch, {each.variable} is sensitive. Leave its override out.")


def _branch_for(chosen: Collection[Unwritten]) -> str:
    """The same change gets the same branch, so that pushing twice opens no second pull request."""
    words = slugify(str(next(iter(chosen))).replace(".", "-"))[:60] if len({*map(str, chosen)}) == 1 else "overrides"
    mark = hashlib.sha256(canonical(sorted(each.setting for each in chosen))).hexdigest()[:6]
    return f"{BRANCH_PREFIX}{words}-{mark}"


def _message(chosen: Collection[Unwritten]) -> str:
    subject = f"Set {listed(map(str, chosen), most=2)} on {listed((each.cluster.name for each in chosen), most=2)}"
    lines = (f"- {each.cluster}/{each.override.instance}: {each}" for each in chosen)
    return "\n".join([subject, "", *lines])
