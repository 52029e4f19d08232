"""Scanning one cluster, in a worker: its live objects, and what its modules keep there."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.base import claims, failures
from apps.base.installation import keyring
from apps.base.timing import from_now
from apps.clusters.access import open_client
from apps.clusters.actions.locking import reindex
from apps.clusters.events import record_on
from apps.clusters.locks import cluster_transaction
from apps.clusters.models import Cluster
from apps.policies.models import Finding, ModuleInstallation, Policy, Scan
from apps.policies.selection import policies_of
from apps.policies.spreading import lock_one
from pilotage.errors import PilotageError
from pilotage.kube.client import KubeClient
from pilotage.plan.scanning import Scanned, scan
from pilotage.plan.vetting import Sealed
from pilotage.policy.assets import renewed
from pilotage.policy.modes import Modes
from pilotage.policy.state import read_state
from pilotage.wording import listed

MOST_FINDINGS = 5000
"""Of one policy on one cluster."""
RETRY_SECONDS = 60


def scan_cluster(cluster_id: int, read_seals: Callable[[Cluster], Sealed]) -> None:
    with claims.holding(Scan.objects.filter(pk=cluster_id)) as row:
        if row is None or not row.is_under_way:
            return
        interval = settings.PILOTAGE_SCAN_SECONDS
        try:
            _scan(row.cluster, read_seals)
        except Exception as error:
            Scan.objects.filter(pk=row.pk).update(error=failures.explain(error, row))
            interval = min(interval, RETRY_SECONDS)
        # A scan that was asked for since this one began is not put off, as this one may have come too early.
        Scan.objects.filter(pk=row.pk, due_at=row.due_at).update(due_at=from_now(interval))


def _scan(cluster: Cluster, read_seals: Callable[[Cluster], Sealed]) -> None:
    installations = list(cluster.module_installations.select_related("module"))
    for installation in installations:
        _renew_certificate(installation)
    policies = policies_of(cluster)
    with open_client(cluster) as client:
        scanned = scan(client, keyring(), policies, read_seals(cluster))
        gaps = [gap for each in installations if (gap := _note_state(client, each))]
    _confine_project_rules(cluster, scanned)
    if scanned.unread:
        gaps.append(f"Pilotage may not list {listed(scanned.unread)}, so these were left out. Give it that right.")
    counts = Counter(remark.policy for _, remark in scanned.remarks)
    if crowded := [name for name, count in counts.items() if count > MOST_FINDINGS]:
        gaps.append(f"Only the first {MOST_FINDINGS:,} findings of {listed(crowded)} are kept.")
    with cluster_transaction(cluster.pk):
        cluster.findings.all().delete()
        Finding.objects.bulk_create(_findings(cluster, scanned, policies.modes), batch_size=500)
        Scan.objects.filter(pk=cluster.pk).update(
            scanned_at=timezone.now(), object_count=scanned.count, error=" ".join(gaps)
        )


def _confine_project_rules(cluster: Cluster, scanned: Scanned) -> None:
    """An expression can quote what it reads, so a commit that nobody approved could read any object through one."""
    written = {each.name for each in cluster.project.policies.filter(retired=False) if not each.rule.spec.pack}
    owned = set(cluster.inventory.values_list("group", "kind", "namespace", "name")) if written else set()
    scanned.remarks = [(key, each) for key, each in scanned.remarks if each.policy not in written or key in owned]


def _findings(cluster: Cluster, scanned: Scanned, modes: Modes) -> Iterator[Finding]:
    ids = dict(Policy.objects.on(cluster).values_list("name", "pk"))
    now, kept, counted = timezone.now(), Counter[str](), set()
    for key, remark in sorted(scanned.remarks, key=lambda each: not each[1].objects):
        kept[remark.policy] += 1
        if remark.policy in ids and kept[remark.policy] <= MOST_FINDINGS:
            excused = remark.objects and bool(modes.waiver(remark.policy, key.kind, key.namespace, key.name, now))
            yield Finding(
                policy_id=ids[remark.policy],
                cluster=cluster,
                kind=key.kind,
                namespace=key.namespace,
                name=key.name,
                result=remark.result,
                message=remark.message,
                excused=excused,
                fails=remark.objects and not excused and (key, remark.policy) not in counted,
            )
            counted.add((key, remark.policy))


def _note_state(client: KubeClient, installation: ModuleInstallation) -> str:
    """Return why it could not be read, if it could not."""
    try:
        states = read_state(client, installation.module.description, installation.options.namespace)
    except PilotageError as error:
        return f"The stores of {installation.module} cannot be read. {error}"
    state = {name: each.model_dump(mode="json") for name, each in states.items()}
    ModuleInstallation.objects.filter(pk=installation.pk).update(state=state)
    return ""


def _renew_certificate(installation: ModuleInstallation) -> None:
    name, cluster = installation.module.name, installation.cluster
    if installation.credentials.needs_renewal(name, installation.options):
        with transaction.atomic():
            lock_one(cluster)
            installation.refresh_from_db()
            installation.stored_credentials = asdict(renewed(installation.credentials, name, installation.options))
            installation.save(update_fields=["stored_credentials"])
            record_on(cluster, None, "module.renewed", f"made a new certificate for {installation}")
            reindex([cluster])
