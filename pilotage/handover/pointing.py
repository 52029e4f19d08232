"""What an ordinary plan says when it would adopt objects that Flux still applies."""

from collections.abc import Iterable

from pilotage.handover.kustomizations import Kustomization, labelled_owner, resource_of
from pilotage.kube.client import KubeClient
from pilotage.kube.errors import ForbiddenError
from pilotage.kube.intent import Action
from pilotage.kube.live import read_live
from pilotage.objects import FLUX_KUSTOMIZATION, ObjectKey
from pilotage.plan.model import Change


def point_to_handover(client: KubeClient, changes: Iterable[Change]) -> list[str]:
    """Return the active Kustomizations that these changes take objects from. One that cannot be read counts."""
    owners = [
        (change, ref)
        for change in changes
        if change.action in (Action.ADOPT, Action.REPLACE) and (ref := labelled_owner(change.before or {}))
    ]
    if not owners or not (resource := resource_of(client)):
        return []
    active = {ref for _, ref in owners}
    try:
        keys = (ObjectKey(*FLUX_KUSTOMIZATION, *ref.split("/", 1)) for ref in active)
        found = map(Kustomization, read_live(client, dict.fromkeys(keys, resource.api_version), "").values())
        active = {each.ref for each in found if not each.is_suspended}
    except ForbiddenError:
        pass
    for change, ref in owners:
        if ref in active:
            drop_advice(change)
            change.notes.append(
                f"Flux still applies it, and may undo or prune it. Hand {ref} over in place of this plan, on the "
                "cluster's Moving page."
            )
    return sorted(active)


def drop_advice(change: Change) -> None:
    """Take off what the planner says of any other tool, where more is known."""
    change.notes = [each for each in change.notes if each != change.advice]
