"""What a cluster runs, which may be behind what it should."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, tee

from apps.clusters.models import Cluster, Instance, Snapshot
from apps.clusters.snapshots import specs_of
from apps.projects.contents import project_of, renderer_of
from apps.projects.models import Revision
from pilotage.project.own_instances import SIGN_IN
from pilotage.project.resolved import ResolvedInstance
from pilotage.project.resolving import resolve_cluster

PLANS_LOOKED_AT = 4


@dataclass(frozen=True)
class Running:
    """The instances of templates, as last applied. `revision` is None unless one revision gives them all."""

    snapshots: Mapping[str, Snapshot]
    instances: Mapping[str, ResolvedInstance]
    revision: Revision | None


def running_on(cluster: Cluster) -> Running:
    rows = list(cluster.instances.select_related("applied_snapshot__revision"))
    applied = {row.name: row.applied_snapshot for row in rows if row.applied_snapshot}
    snapshots = {row.name: applied[row.name] for row in rows if row.name in applied and not row.is_ours}
    specs = specs_of(snapshots.values())
    if not snapshots or any(row.applied_digest == Instance.PARTLY_APPLIED for row in rows):
        return Running(snapshots, specs, None)
    files = cache(partial(_files_digests, cluster, specs))
    known = {row.name for row in rows if row.name in applied or row.released}
    giving, again = tee(each for each in _candidates(cluster, applied) if _gives(each, cluster, rows, files))
    # Nodes or a Secret that could never be applied must not leave a cluster with no revision at all.
    whole = (each for each in giving if files(each).keys() <= known)
    nearly = (each for each in again if all(Instance(name=name).is_ours for name in files(each).keys() - known))
    return Running(snapshots, specs, next(chain(whole, nearly), None))


def _candidates(cluster: Cluster, snapshots: Mapping[str, Snapshot]) -> list[Revision]:
    """A snapshot names the first revision that gave it. Later ones may too, and the latest is the answer."""
    planned = cluster.plans.filter(applied_states__isnull=False).values_list("revision", flat=True).distinct()
    newest = max((each.revision for each in snapshots.values()), key=lambda revision: revision.number)
    earlier = Revision.objects.filter(pk__in=[newest.pk, *planned[:PLANS_LOOKED_AT]])
    return list(dict.fromkeys(filter(None, [cluster.revision, *earlier])))


def _gives(
    revision: Revision, cluster: Cluster, rows: list[Instance], files: Callable[[Revision], dict[str, str]]
) -> bool:
    """Whether its files give each applied instance as the files that it was made from did."""
    is_settled = {row.name for row in rows if revision == cluster.revision and row.inputs_digest == row.applied_digest}
    return all(
        files(row.applied_snapshot.revision).get(row.name) == files(revision).get(row.name)
        for row in rows
        if row.applied_snapshot and row.name not in is_settled
    )


def _files_digests(cluster: Cluster, specs: Mapping[str, ResolvedInstance], revision: Revision) -> dict[str, str]:
    """By the files alone, with the overrides as applied: mapped secrets and policies belong to no revision."""
    project = project_of(revision)
    if cluster.declared_name not in project.clusters:
        return {}
    overrides = {
        name: {each.name: each.text or "" for each in spec.variables.values() if each.origin == "override"}
        for name, spec in specs.items()
    }
    resolved = resolve_cluster(project, cluster.declared_name, overrides)
    digests = {each.name: renderer_of(revision).inputs_digest(each) for each in resolved.instances if each.enabled}
    delivered = (provider for provider in SIGN_IN if resolved.sign_in.delivery(provider))
    return digests | {SIGN_IN[provider]: resolved.sign_in.model_dump_json(include={provider}) for provider in delivered}
