from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.base.errors import ActionError
from apps.clusters.inputs import OrphanedClusterError
from apps.clusters.models import Cluster
from apps.policies.models import Policy


def require_admin(user: User, policy: Policy) -> None:
    """The refusal names the project, or everything, as a role can be granted for nothing narrower."""
    require(user, Right.ADMINISTER, policy.project)


def require_reach(policy: Policy, cluster: Cluster) -> None:
    if cluster.orphaned:
        raise OrphanedClusterError(cluster)
    if policy.project_id not in (None, cluster.project_id):
        raise ActionError(f"{policy} holds only for the clusters of {policy.project}. Choose one of those.")
