from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from apps.base.views.requests import PageRequest
from apps.clusters.models import Cluster
from apps.policies.actions.rights import require_admin
from apps.policies.models import Policy
from apps.policies.overview import visible_policies
from apps.policies.spreading import reached_by


def find_policy(request: PageRequest, pk: int) -> Policy:
    return get_object_or_404(visible_policies(request.user), pk=pk)


def administered_policy(request: PageRequest, pk: int) -> Policy:
    policy = find_policy(request, pk)
    require_admin(request.user, policy)
    return policy


def clusters_of(policy: Policy) -> QuerySet[Cluster]:
    return reached_by(policy).filter(orphaned=False)
