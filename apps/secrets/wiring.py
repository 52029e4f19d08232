"""The managers over a cluster, as Secrets to make and injections to do."""

from apps.clusters.models import Cluster
from apps.secrets.models import Manager
from apps.secrets.stores import Stores
from pilotage.project.resolved import ResolvedCluster
from pilotage.project.secret_instances import with_wiring
from pilotage.secrets.references import SecretError
from pilotage.secrets.wiring import Wiring, wire
from pilotage.sign_in.delivery import with_sign_in


def wiring_of(cluster: Cluster) -> Wiring:
    managers = sorted(Manager.objects.over(cluster).select_related("default_connector"), key=lambda each: each.rank)
    return wire([manager.spec() for manager in managers], Stores(cluster).granted() if managers else {})


def with_mappings(cluster: Cluster, resolved: ResolvedCluster) -> ResolvedCluster:
    """Mappings that do not fit together stop every plan, since a plan without them would delete their Secrets."""
    try:
        resolved = with_wiring(resolved, wiring_of(cluster))
    except SecretError as error:
        cause = f"The secrets mapped for {cluster} do not fit together. {error}"
        resolved = resolved.model_copy(update={"unsupported": (*resolved.unsupported, cause)})
    return with_sign_in(resolved)  # Its client secrets may be mapped ones.
