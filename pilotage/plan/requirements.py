"""Templates' requirements, checked against the live nodes as the plan would leave them."""

from collections.abc import Mapping

from pilotage.objects import ObjectKey
from pilotage.plan.model import Request
from pilotage.plan.nodes import NodePlan
from pilotage.plan.scope import Scope
from pilotage.plan.survey import Sighting
from pilotage.wording import listed


def check_needs(request: Request, scope: Scope, nodes: NodePlan, sightings: Mapping[ObjectKey, Sighting]) -> list[str]:
    """Skip each instance that would be written to while a requirement is unmet. Return notices of the rest."""
    needs = {name: each for name, each in request.needs.items() if scope.covers(name)}
    if not needs:
        return []
    if nodes.live is None:
        return [f"The requirements of {listed(needs)} were not checked against live nodes. {nodes.unread}"]
    labels = [node["metadata"].get("labels") or {} for node in nodes.after()]
    changing = {
        owner.instance
        for each in sightings.values()
        if not each.settled and (each.comparison is None or each.comparison.differs or each.adopts)
        for owner in each.wanted.owners
    }
    notices = []
    for name, own in needs.items():
        counts = ((need, sum(map(need.is_met_by, labels))) for need in own)
        unmet = [f"{need}, and the cluster has {count}" for need, count in counts if count < need.at_least]
        if unmet and name in changing:
            cause = f"It requires {'; '.join(unmet)}. Have such a node join, or apply the nodes' labels."
            scope.skip([name], cause, may_pass=True)
        elif unmet:
            notices.append(f"{name} requires {'; '.join(unmet)}.")
    return notices
