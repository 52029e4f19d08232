"""A plan's findings, as its page shows them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from apps.accounts.access import Right, may
from apps.accounts.models import User
from apps.plans.models import Change, Plan
from apps.policies.models import Policy

_VERBS = {
    "block": "blocks it",
    "warn": "warns",
    "excused": "would block it, but for an exception",
    "audit": "notes, for its audit",
    "applied": "mutates it",
}


class ShownFinding(NamedTuple):
    """`excusable` is the policy, if the reader can grant an exception from it here."""

    policy: str
    effect: str
    verb: str
    message: str
    excusable: Policy | None


class PlanFindings:
    def __init__(self, user: User, plan: Plan) -> None:
        named = Policy.objects.current().filter(name__in=[each["policy"] for each in plan.findings])
        policies = {each.name: each for each in named}
        self.counts: list[dict[str, Any]] = [
            each | {"policy_row": policies.get(each["policy"])} for each in plan.findings
        ]
        is_blocked = plan.status == Plan.Status.BLOCKED
        self._excusable = {name: p for name, p in policies.items() if is_blocked and may(user, Right.ADMINISTER, p)}

    def of(self, change: Change) -> list[ShownFinding]:
        return shown_findings(change, self._excusable)


def shown_findings(change: Change, excusable: Mapping[str, Policy] | None = None) -> list[ShownFinding]:
    """An exception is offered once for each policy."""
    shown, offers = [], dict(excusable or {})
    for each in change.findings:
        policy, effect = each["policy"], each["effect"]
        verb = "would mutate it" if (effect, each["result"]) == ("audit", "mutation") else _VERBS[effect]
        offer = offers.pop(policy, None) if effect == "block" else None
        shown.append(ShownFinding(policy, effect, verb, each["message"], offer))
    return shown
