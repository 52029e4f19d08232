"""Reading the log of the pod that keeps a workload from being healthy."""

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.base.errors import ConflictError
from apps.clusters.access import open_client
from apps.clusters.events import record_on
from apps.plans import inventory, seals
from apps.plans.models import InventoryItem
from pilotage.kube.logs import PodLog, failing_log
from pilotage.objects import SECRET
from pilotage.secrets.scrubbing import values_of


def read_log(user: User, item: InventoryItem, *, previous: bool = False) -> PodLog:
    """With `previous`, read what the container wrote before it last restarted. The log is not stored."""
    cluster = item.cluster
    require(user, Right.OPERATE, cluster)
    owned = {key: entry for key, entry in inventory.read(cluster).items() if key.group_kind == SECRET}
    values = [value for secret in inventory.manifests_of(owned).values() for value in values_of(secret)]
    with open_client(cluster) as client:
        log = failing_log(seals.disclosure(cluster, client), item.key, item.api_version, values, previous=previous)
    if log is None:
        raise ConflictError(
            f"{item} has no failing pod at the moment, so there is no log to show.", code="no_failing_pod"
        )
    record_on(cluster, user, "log.read", f"read the log of the pod {item.namespace}/{log.pod} on {cluster}")
    return log
