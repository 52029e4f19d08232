"""What to do next with a Kustomization, in a sentence or two."""

from pilotage.handover.standings import Standing, State
from pilotage.wording import listed

_AT_REST = {
    State.HANDED_OVER: "Nothing. Leave it in the cluster: while its parent is active, deleting it brings it back.",
    State.REMOTE: "Nothing here: it applies to another cluster.",
    State.DELETING: "Wait until it is gone.",
}
_OPENINGS = {
    State.CONTESTED: "Flux and Pilotage both apply its objects. ",
    State.SUSPENDED: "It is suspended, but a parent may resume it. ",
    State.STOPPED: "Flux is stopped, and not all of its objects are adopted. ",
}


def next_step(standing: Standing, *, has_left: bool = False) -> str:
    """`has_left` says that the whole cluster is released."""
    if has_left:
        return "Give it back, to have Flux apply it again." if standing.can_give_back else "Nothing."
    if standing.state is State.HANDED_OVER and not standing.parents:
        return "Nothing. It stays in the cluster, as the way back."
    if standing.state in _AT_REST:
        return _AT_REST[standing.state]
    opening = _OPENINGS.get(standing.state, "")
    if standing.waits_for and standing.state is not State.STOPPED:
        return f"{opening}Hand {listed(standing.waits_for, most=3)} over first."
    if standing.unrendered and not standing.manages_itself:
        return f"{opening}Add the objects that nothing renders to the project, or hand it over without them."
    together = f", together with {listed(standing.together_with, most=3)}" if standing.together_with else ""
    return f"{opening}Hand it over{together}."
