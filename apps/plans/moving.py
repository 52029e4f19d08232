"""The part that moving in and out plays in making a plan."""

from collections.abc import Callable

from apps.plans.drafts import Draft
from apps.plans.models import Plan
from pilotage.kube.client import KubeClient
from pilotage.plan.planner import Proposal


def direct(plan: Plan, client: KubeClient, draft: Draft) -> tuple[Draft, Callable[[Proposal], None]]:
    return draft, lambda proposal: None
