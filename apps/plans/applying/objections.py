"""The part of the re-check that asks policies."""

from collections.abc import Collection

from apps.clusters.snapshots import specs_of
from apps.plans import seals
from apps.plans.applying.journal import Write
from apps.plans.inventory import this_installation
from apps.plans.models import Plan
from apps.policies.selection import digest_of, policies_of
from pilotage.kube.client import KubeClient
from pilotage.plan.vetting import objections
from pilotage.policy.judge import judging
from pilotage.render.unsealing import Unsealer


def new_objections(plan: Plan, client: KubeClient, unsealer: Unsealer, writes: Collection[Write]) -> list[str]:
    """Unless a policy, a mode or an exception has changed since the plan was made, there is nothing new to say."""
    policies = policies_of(plan.cluster)
    if digest_of(policies) in ("", plan.policies_digest):
        return []
    exempt = _installing_policies(plan)
    intents = [each.intent for each in writes if each.change.instance not in exempt]
    with client.revealing(unsealer.reveal), judging(policies) as judge:
        return objections(
            client, this_installation(), judge, seals.read(plan.cluster), intents, mutates=plan.moves_inputs
        )


def _installing_policies(plan: Plan) -> set[str]:
    applied = (row.applied_snapshot for row in plan.cluster.instances.select_related("applied_snapshot"))
    planned = (part.snapshot for part in plan.planned_instances.select_related("snapshot"))
    specs = specs_of(filter(None, [*applied, *planned]))
    return {name for name, spec in specs.items() if spec.installs_policy}
