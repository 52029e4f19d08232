"""What a cluster runs, which may be behind what it should."""

from collections.abc import Mapping
from dataclasses import dataclass

from apps.clusters.models import Cluster, Instance, Snapshot
from apps.clusters.snapshots import specs_of
from apps.projects.contents import project_of, renderer_of
from apps.projects.models import Revision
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
    applied = cluster.instances.exclude(applied_snapshot=None).select_related("applied_snapshot__revision")
    rows = [row for row in applied if not row.is_ours]
    snapshots = {row.name: row.applied_snapshot for row in rows if row.applied_snapshot}
    specs = specs_of(snapshots.values())
    is_whole = not cluster.instances.filter(applied_digest=Instance.PARTLY_APPLIED).exists()
    candidates = _candidates(cluster, snapshots) if rows and is_whole else []
    revision = next((each for each in candidates if _gives(each, cluster, rows, specs)), None)
    return Running(snapshots, specs, revision)


def _candidates(cluster: Cluster, snapshots: Mapping[str, Snapshot]) -> list[Revision]:
    """A snapshot names the first revision that gave it. Later ones may too, and the latest is the answer."""
    planned = cluster.plans.filter(applied_states__isnull=False).values_list("revision", flat=True).distinct()
    newest = max((each.revision for each in snapshots.values()), key=lambda revision: revision.number)
    earlier = Revision.objects.filter(pk__in=[newest.pk, *planned[:PLANS_LOOKED_AT]])
    return list(dict.fromkeys(filter(None, [cluster.revision, *earlier])))


def _gives(revision: Revision, cluster: Cluster, rows: list[Instance], specs: Mapping[str, ResolvedInstance]) -> bool:
    """Compare by the files alone: secrets and policies are mapped in Pilotage, and belong to no revision."""
    overrides = {
        name: {each.name: each.text or "" for each in spec.variables.values() if each.origin == "override"}
        for name, spec in specs.items()
    }

    def digests(of: Revision) -> dict[str, str]:
        if cluster.declared_name not in project_of(of).clusters:
            return {}
        resolved = resolve_cluster(project_of(of), cluster.declared_name, overrides).instances
        return {each.name: renderer_of(of).inputs_digest(each) for each in resolved if each.enabled and each.template}

    wanted, known = digests(revision), {}
    released = set(cluster.instances.filter(released=True).values_list("name", flat=True))
    if wanted.keys() - released != specs.keys():
        return False
    for row in rows:
        if revision == cluster.revision and row.inputs_digest == row.applied_digest:
            continue
        assert row.applied_snapshot
        if (made_from := row.applied_snapshot.revision) not in known:
            known[made_from] = digests(made_from)
        if known[made_from].get(row.name) != wanted[row.name]:
            return False
    return True
