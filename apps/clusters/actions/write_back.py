"""Overrides as a change to the project's own files: pushed to a git branch, or given as a patch."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.text import slugify

from apps.accounts.access import Right, may, require
from apps.accounts.models import User
from apps.activity.actions import record
from apps.activity.models import Event
from apps.base.errors import ActionError, ConflictError, NotAllowedError
from apps.clusters.models import Cluster, Override
from apps.projects.fetching import access_of, git_origin
from apps.projects.models import Project
from apps.projects.revisions import current_files
from pilotage.objects import canonical
from pilotage.project import model
from pilotage.project.editing.values import Setting, as_patch, sharers, write_values
from pilotage.project.loading import load_project
from pilotage.project.mounts import with_mounts_of
from pilotage.project.resolving import resolve_cluster
from pilotage.project.version_entries import entries_of
from pilotage.sources.git import push_change
from pilotage.sources.tree import Tree
from pilotage.wording import listed

BRANCH_PREFIX = "pilotage/"


@dataclass(frozen=True)
class Unwritten:
    """An override that the files lack. `before` is the project's own value. A secret's values are left empty.

    `also_moves` names the instances that read the same literal, and so get the value too unless they are given another.
    """

    override: Override
    before: str
    after: str
    obstacle: str = ""
    also_moves: tuple[str, ...] = ()

    @property
    def cluster(self) -> Cluster:
        return self.override.instance.cluster

    @property
    def setting(self) -> Setting:
        return Setting(self.cluster.declared_name, self.override.instance.name, self.override.variable, self.after)

    def __str__(self) -> str:
        return f"{self.override.variable} to {' '.join(self.after.partition('@')[0].split())[:40]}"


class Push(NamedTuple):
    branch: str
    commit: str
    pull_request_url: str
    also_moves: list[str]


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
            each = Unwritten(row, value.project_text or "", row.value)
            found.append(replace(each, also_moves=tuple(map(_where, sharers(files, each.setting)))))
    return found


def make_patch(user: User, project: Project, overrides: Collection[int] | None = None) -> bytes:
    """Return a patch of the current revision. Its paths start at the root of the repository, if there is one."""
    chosen = _chosen(user, project, overrides)
    files, origin = current_files(project), git_origin(project)
    written = write_values(files, [each.setting for each in chosen])
    changes = as_patch(files.tree, written.files, origin.path if origin else "")
    record(user, "overrides.exported", f"made a patch that sets {listed(map(str, chosen))}", project_id=project.pk)
    return f"{_message(chosen, written.side_effects)}\n\n".encode() + changes


def push_overrides(user: User, project: Project, overrides: Collection[int] | None = None, branch: str = "") -> Push:
    """Commit overrides to a branch. They stay in force, and are dropped when the project follows that commit."""
    chosen = _chosen(user, project, overrides)
    if (origin := git_origin(project)) is None:
        raise ConflictError(f"{project} follows no git repository. Download the patch instead.", code="no_git")
    branch = branch or _branch_for(chosen)
    if not branch.startswith(BRANCH_PREFIX) and not may(user, Right.ADMINISTER, project):
        raise NotAllowedError(f"Only an admin pushes to any branch. Choose one that starts with {BRANCH_PREFIX}.")
    current, wanted = current_files(project), [each.setting for each in chosen]
    side_effects = write_values(current, wanted).side_effects

    def change(tree: Tree) -> dict[str, bytes]:
        files = load_project(with_mounts_of(tree, current.tree))
        for each in chosen:
            _check_on_branch(files, each)
        return write_values(files, wanted).files

    email = user.email or f"{slugify(user.username)}@{urlsplit(settings.PILOTAGE_URL).hostname or 'pilotage.invalid'}"
    access, message = access_of(project, origin), _message(chosen, side_effects)
    pushed = push_change(origin, access, branch, change, message=message, author=user.username, email=email)
    if pushed is None:
        earlier = Event.objects.filter(project=project, verb="overrides.pushed", after__branch=branch)
        raise ConflictError(
            f"There is nothing to push: {branch}, or the branch that the project follows, has these values already.",
            code="nothing_to_push",
            details={"branch": branch, "pull_request_url": earlier.values_list("after__url", flat=True).first() or ""},
        )
    moved = list(map(_where, side_effects))
    record(
        user,
        "overrides.pushed",
        f"pushed a commit to {branch} that sets {listed(map(str, chosen))}",
        project_id=project.pk,
        after={"branch": branch, "commit": pushed.commit, "url": pushed.pull_request_url, "also_moves": moved},
    )
    return Push(pushed.branch, pushed.commit, pushed.pull_request_url, moved)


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


def _check_on_branch(files: model.Project, each: Unwritten) -> None:
    """Since the project's revision, the branch may have made the variable sensitive, or moved it to a later version."""
    cluster, name, variable, value = each.setting
    instances = resolve_cluster(files, cluster).instances if cluster in files.clusters else ()
    for instance in (one for one in instances if one.name == name and variable in one.variables):
        there = instance.variables[variable]
        if there.is_secret:
            raise ConflictError(f"On that branch, {variable} is sensitive. Leave its override out.")
        entries = (entry for entry in entries_of(files.templates[instance.template]) if entry.name == variable)
        if there.text != each.before and any(entry.is_later(there.text or "", value) for entry in entries):
            raise ConflictError(f"On that branch, {variable} is past {value} already. Refresh the project's source.")


def _where(setting: Setting) -> str:
    return f"{setting.instance} on {setting.cluster}"


def _branch_for(chosen: Collection[Unwritten]) -> str:
    """The same change gets the same branch, so that pushing twice opens no second pull request."""
    words = slugify(str(next(iter(chosen))).replace(".", "-"))[:60] if len({*map(str, chosen)}) == 1 else "overrides"
    mark = hashlib.sha256(canonical(sorted(each.setting for each in chosen))).hexdigest()[:6]
    return f"{BRANCH_PREFIX}{words}-{mark}"


def _message(chosen: Collection[Unwritten], side_effects: Collection[Setting]) -> str:
    subject = f"Set {listed(map(str, chosen), most=2)} on {listed((each.cluster.name for each in chosen), most=2)}"
    lines = (f"- {each.cluster}/{each.override.instance}: {each}" for each in chosen)
    others = f"This also moves {listed(map(_where, side_effects), most=20)}, which read the same line."
    return "\n".join([subject, "", *lines, *(("", others) if side_effects else ())])
