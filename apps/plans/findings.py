"""What policies found in a plan, summed up."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, get_args

from pilotage.plan.model import Change
from pilotage.policy.findings import Effect, Finding
from pilotage.wording import listed

_RANKS = {effect: rank for rank, effect in enumerate(get_args(Effect))}


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: _RANKS[each.effect])


def counted(changes: Collection[Change]) -> list[dict[str, Any]]:
    counts = Counter(pair for change in changes for pair in {(each.effect, each.policy) for each in change.findings})
    ordered = sorted(counts, key=lambda pair: (_RANKS[pair[0]], pair[1]))
    return [{"policy": policy, "effect": effect, "count": counts[effect, policy]} for effect, policy in ordered]


def cause_of_block(changes: Collection[Change]) -> str:
    causes = (
        f"{each.policy} blocks {change.key}: {each.message}"
        for change in changes
        for each in change.findings
        if each.effect == "block"
    )
    return listed(causes, "\n", most=3)
