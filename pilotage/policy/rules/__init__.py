"""Rules without code: CEL that runs in plans, and in the API server itself. docs/policy-rules.md is the reference."""

from pilotage.policy.rules.evaluation import Verdict, evaluate
from pilotage.policy.rules.manifests import native
from pilotage.policy.rules.pack import PACK, PackEntry
from pilotage.policy.rules.rule import Rule

__all__ = ["PACK", "PackEntry", "Rule", "Verdict", "evaluate", "native"]
