"""Which instances of a plan may not be applied without a person."""

from collections.abc import Collection

from pilotage.plan.model import Change, Request


def held_back(request: Request, changes: Collection[Change]) -> set[str]:
    """Return those with a change that is blocked or needs confirming, their dependents, and whom they trade with."""
    held = {each.owner.instance for each in changes if each.is_blocked or (each.confirmation and not each.is_routine)}
    links = {
        (name, dependency.instance)
        for name, instance in request.rendered.items()
        for kustomization in instance.kustomizations
        for dependency in kustomization.spec.depends_on
    }
    for change in changes:
        if change.previous_owner:
            pair = change.owner.instance, change.previous_owner.instance
            links |= {pair, pair[::-1]}
            if change.previous_owner.instance not in request.selected:
                held.add(change.owner.instance)  # The other is left out because it is paused.
    while more := {name for name, other in links if other in held} - held:
        held |= more
    return held & request.selected
