"""Keeping a cluster on one revision, and fixing it there. A hotfix is a revision that is never the project's head."""

from collections.abc import Mapping, Sequence

from apps.accounts.access import Right, may, require
from apps.accounts.models import User
from apps.base.errors import ActionError, ConflictError, NotAllowedError
from apps.clusters.actions.locking import locked_files
from apps.clusters.events import record_on
from apps.clusters.indexing import index_instances, index_nodes
from apps.clusters.inputs import files_of, inputs_of
from apps.clusters.models import Cluster, Override
from apps.clusters.running import running_on
from apps.projects import revisions
from apps.projects.contents import project_of, store_tree, tree_of
from apps.projects.gathering import fetch_new_bases, with_bases_kept
from apps.projects.models import Revision
from pilotage.project import editing, model
from pilotage.sources.tree import Tree
from pilotage.wording import listed


def pin(user: User, cluster: Cluster, revision: Revision | None = None, *, drop_hotfix: bool = False) -> None:
    """With no revision, it stays on the one that it runs. Choosing one takes the right to change the project."""
    require(user, Right.OPERATE, cluster.project if revision else cluster)
    with locked_files(cluster):
        if revision := revision or cluster.pinned_revision or _running_revision(cluster):
            move_pin(user, cluster, revision, drop_hotfix=drop_hotfix)


def unpin(user: User, cluster: Cluster, *, drop_hotfix: bool = False) -> None:
    require(user, Right.OPERATE, cluster)
    with locked_files(cluster):
        move_pin(user, cluster, None, drop_hotfix=drop_hotfix)


def hotfix_file(user: User, cluster: Cluster, path: str, content: bytes | None) -> None:
    """Save one file over a pinned cluster's revision or, with no content, remove it."""
    require(user, Right.OPERATE, cluster.project)

    def edited(files: model.Project) -> model.Project:
        tree = editing.remove_file(files, path) if content is None else editing.put_file(files, path, content)
        return revisions.load_edit(tree)

    with revisions.errors_only():
        in_hand = fetch_new_bases(cluster.project, edited(project_of(_pinned(cluster))), _pinned(cluster))
        with locked_files(cluster) as files:
            fixed, origins = with_bases_kept(edited(files), _pinned(cluster), in_hand)
            _hotfix(user, cluster, fixed, f"{'Remove' if content is None else 'Save'} {path}", origins)


def hotfix_files(user: User, cluster: Cluster, fixed: Revision, message: str, *, drop_hotfix: bool = False) -> None:
    """Give a pinned cluster the files of an unsaved revision, such as a branch that was cut from its commit."""
    require(user, Right.OPERATE, cluster.project)
    with locked_files(cluster):
        if not drop_hotfix:
            _keep_hotfix(cluster, fixed, message)
        _hotfix(user, cluster, project_of(fixed), message, fixed.origins)


def commit_own_edit(user: User, cluster: Cluster, tree: Tree, message: str) -> bool:
    """Commit an edit of a locked cluster's own file, and return whether it changed anything.

    For a pinned cluster it is a hotfix, which goes into the project's head too, so that no promotion undoes it.
    """
    project, base = cluster.project, cluster.pinned_revision
    if base is None:
        return revisions.commit_edit(user, project, tree, message)
    revisions.require_editable(project)
    files, head = revisions.load_edit(tree), revisions.current_files(project)
    file, file_in_head = (each.clusters[cluster.declared_name].file for each in (files, head))
    if tree[file] == tree_of(base)[file]:
        return False
    if head.tree[file_in_head] != tree_of(base)[file]:
        raise ConflictError(
            f"{cluster} is pinned to revision {base.number}, and its file has changed in the project since. "
            "Override a value, make a hotfix, or promote it first.",
            code="pinned",
        )
    was_at_head = base == project.revision
    revisions.commit_edit(user, project, head.tree.edited({file_in_head: tree[file]}), message)
    if was_at_head:
        move_pin(user, cluster, project.revision)
    else:
        _hotfix(user, cluster, files, message, base.origins)
    return True


def move_pin(user: User, cluster: Cluster, revision: Revision | None, *, drop_hotfix: bool = False) -> None:
    """Put a locked cluster on a revision or, with none, on its project's head."""
    before, target = cluster.pinned_revision, revision or cluster.project.revision
    if revision == before or target is None:
        return
    if cluster.declared_name not in project_of(target).clusters:
        raise ActionError(f"Revision {target.number} has no cluster {cluster.declared_name}. Choose a later one.")
    if not drop_hotfix:
        _keep_hotfix(cluster, target, f"revision {target.number}")
    masked = _masked_overrides(cluster)
    cluster.pinned_revision = revision
    if not may(user, Right.OPERATE, cluster.project) and (shown := masked & _plain_variables(cluster)):
        names = listed(sorted(variable for _, variable in shown))
        cluster.pinned_revision = before
        raise NotAllowedError(f"Revision {target.number} would show what is now masked: {names}. Clear that first.")
    cluster.save(update_fields=["pinned_revision"])
    numbers = [{"revision": each.number if each else None} for each in (before, revision)]
    verb, what = (
        ("pinned", f"to revision {target.number}") if revision else ("unpinned", "so that it follows its project")
    )
    record_on(cluster, user, f"cluster.{verb}", f"{verb} {cluster} {what}", before=numbers[0], after=numbers[1])
    index_instances(cluster, user, *_authors_between(before, target))
    index_nodes(cluster, files_of(cluster).clusters[cluster.declared_name])


def hotfixed_files_lost(cluster: Cluster, target: Revision) -> list[str]:
    """Return the files that a cluster's hotfixes changed, and that another revision has otherwise."""
    fixed = cluster.pinned_revision
    if fixed is None or fixed.hotfix_of is None:
        return []
    base, ours, theirs = tree_of(fixed.hotfix_of), tree_of(fixed), tree_of(target)
    return sorted(path for path in {*base, *ours} if base.get(path) != ours.get(path) != theirs.get(path))


def _keep_hotfix(cluster: Cluster, target: Revision, called: str) -> None:
    if lost := hotfixed_files_lost(cluster, target):
        raise ConflictError(
            f"{cluster} has a hotfix of {listed(lost)}, which is not the same in {called}. "
            "Put the fix there first, or confirm that it is to be dropped.",
            code="hotfix_would_be_lost",
            details={"files": lost},
        )


def _hotfix(
    user: User, cluster: Cluster, files: model.Project, message: str, origins: Sequence[Mapping[str, str]]
) -> None:
    base, digest = _pinned(cluster), store_tree(files.tree)
    if digest != base.digest:
        fields = {"digest": digest, "origins": list(origins), "hotfix_of": base.hotfix_of or base}
        fixed = revisions.new_revision(user, cluster.project, files, f"Hotfix for {cluster}: {message}", **fields)
        move_pin(user, cluster, fixed, drop_hotfix=True)


def _authors_between(before: Revision | None, target: Revision) -> list[User]:
    """Moving a pin brings the work of whoever made the revisions on the way."""
    start = before or target.project.revision
    first = (start.hotfix_of or start).number if start else 0
    passed = target.project.revisions.filter(number__gt=first, number__lt=(target.hotfix_of or target).number + 1)
    passed = passed.filter(hotfix_of=None) | target.project.revisions.filter(pk=target.pk, number__gt=first)
    return list(User.objects.filter(pk__in=passed.values("author")))


def _pinned(cluster: Cluster) -> Revision:
    if cluster.pinned_revision is None:
        raise ConflictError(
            f"{cluster} follows its project's head, so change the project. For a hotfix, pin it first.",
            code="not_pinned",
        )
    return cluster.pinned_revision


def _running_revision(cluster: Cluster) -> Revision | None:
    running = running_on(cluster)
    if running.instances and running.revision is None:
        raise ConflictError(
            f"{cluster} runs parts of several revisions. Apply what is pending first, or name a revision.",
            code="mixed_revisions",
        )
    return running.revision or cluster.project.revision


def _masked_overrides(cluster: Cluster) -> set[tuple[str, str]]:
    overridden = Override.objects.filter(instance__cluster=cluster).values_list("instance__name", "variable")
    return set(overridden) - _plain_variables(cluster)


def _plain_variables(cluster: Cluster) -> set[tuple[str, str]]:
    instances = inputs_of(cluster).cluster.instances
    return {(each.name, value.name) for each in instances for value in each.variables.values() if not value.is_secret}
