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
    if plan.flux_kustomization:
        kind = Takeover if plan.hands_over else Return
        move = kind(client, this_installation(), draft.request, plan.flux_kustomization)
        plan.instances = sorted(move.request.selected)
        plan.left_to_flux = move.left_to_flux if isinstance(move, Takeover) else []
        return replace(draft, request=move.request), move.finish
    if plan.leaves:
        everything = frozenset(draft.names)
        return replace(
            draft, request=replace(draft.request, selected=everything, released=everything)
        ), _confirm_leaving
    return draft, partial(_guard_adoptions, plan, client)


def _confirm_leaving(proposal: Proposal) -> None:
    for change in proposal.changes:
        change.confirmation = LEAVING


def _guard_adoptions(plan: Plan, client: KubeClient, proposal: Proposal) -> None:
    plan.contested = point_to_handover(client, proposal.changes)
    takings = [each for each in proposal.changes if each.action in (Action.ADOPT, Action.REPLACE)]
    released = releasing.released_keys(plan.cluster) if takings else ()
    for change in (each for each in takings if each.key in released):
        change.confirmation, change.is_routine = change.confirmation or TAKING_BACK, False
