"""The part that moving in and out plays in making a plan.

A hand-over from Flux is a sync, and the way back a release, each with a Kustomization to stop or resume.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from apps.plans import releasing
from apps.plans.drafts import Draft
from apps.plans.inventory import this_installation
from apps.plans.models import Plan
from pilotage.handover.giving import Return
from pilotage.handover.pointing import point_to_handover
from pilotage.handover.taking import Takeover
from pilotage.kube.client import KubeClient
from pilotage.kube.intent import Action
from pilotage.plan.planner import Proposal

TAKING_BACK = "Take back objects that were released"
LEAVING = (
    "Release the whole cluster. Secrets are no longer rotated, drift is not repaired, and policies are not updated"
)


def direct(plan: Plan, client: KubeClient, draft: Draft) -> tuple[Draft, Callable[[Proposal], None]]:
    """Return what to plan, and what completes the proposal."""
    request, ref = draft.request, plan.flux_kustomization
    if plan.hands_over:
        takeover = Takeover(client, this_installation(), request, ref)
        plan.instances, plan.left_to_flux = sorted(takeover.request.selected), takeover.left_to_flux
        return replace(draft, request=takeover.request), takeover.finish
    if plan.gives_back:
        back = Return(client, this_installation(), request, ref)
        plan.instances = sorted(back.request.selected)
        return replace(draft, request=back.request), partial(_finish_release, back.finish)
    if plan.leaves:
        request = replace(request, selected=frozenset(draft.names), released=frozenset(draft.names))
        return replace(draft, request=request), partial(_finish_release, _confirm_leaving)
    if plan.purpose == Plan.Purpose.RELEASE:
        return draft, partial(_finish_release, None)
    return draft, partial(_guard_adoptions, plan, client)


def _finish_release(finish: Callable[[Proposal], None] | None, proposal: Proposal) -> None:
    """Its steps are those of pruning, and must not read as if they pruned."""
    for step in proposal.steps:
        step.title = "leave running" if step.ref else "Leave CRDs and Namespaces"
    if finish:
        finish(proposal)


def _confirm_leaving(proposal: Proposal) -> None:
    for change in proposal.changes:
        change.confirmation = LEAVING


def _guard_adoptions(plan: Plan, client: KubeClient, proposal: Proposal) -> None:
    plan.contested = point_to_handover(client, proposal.changes)
    takings = [each for each in proposal.changes if each.action in (Action.ADOPT, Action.REPLACE)]
    released = releasing.released_keys(plan.cluster) if takings else ()
    for change in (each for each in takings if each.key in released):
        change.confirmation, change.is_routine = change.confirmation or TAKING_BACK, False
