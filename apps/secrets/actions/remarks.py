"""What is allowed in a manager's mappings, and probably not meant."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from pilotage.kube.restarts import ROLLING_KINDS
from pilotage.objects import JOB
from pilotage.secrets.injection import Injection
from pilotage.secrets.mapping import ManagerSpec
from pilotage.secrets.wiring import Wiring
from pilotage.wording import listed

WORKLOADS = (*ROLLING_KINDS, JOB, ("batch", "CronJob"), ("", "Pod"))


def unfilled_providers(layers: Iterable[ManagerSpec], wiring: Wiring) -> list[str]:
    filled = {source.provider for recipe in wiring.recipes for source in recipe.sources}
    return [
        f"No secret fills the provider `{name}`, so it makes no Secret. Set a secret's provider to it, or remove it."
        for name in dict.fromkeys(each.name for layer in layers for each in layer.providers)
        if name not in filled
    ]


def out_of_reach(injections: Sequence[Injection], inventory: QuerySet[Any]) -> list[str]:
    """By the inventory, so nothing is said of a workload that has not been applied."""
    kinds = {kind for _, kind in WORKLOADS}
    rows = inventory.filter(
        Q(kind__in=kinds) | Q(kind__in={each.kind for each in injections}),
        instance__in={each.instance for each in injections},
    )
    known = defaultdict(list)
    for instance, *row in rows.order_by("cluster__name").values_list(
        "instance", "cluster__name", "kind", "name", "namespace"
    ):
        known[instance].append(row)
    remarks = []
    for each in {(i.instance, i.kind, i.workload, i.namespace, i.secret_name): i for i in injections}.values():
        wanted = {each.kind.lower()} if each.kind else {*map(str.lower, kinds)} if each.workload else {"deployment"}
        found = [row for row in known[each.instance] if row[1].lower() in wanted and each.workload in ("", row[2])]
        reached = {cluster for cluster, _, _, namespace in found if namespace == each.namespace}
        if far := [row for row in found if row[0] not in reached]:
            workloads = listed(f"{kind} {namespace}/{name}" for _, kind, name, namespace in far)
            remarks.append(
                f"The Secret {each.namespace}/{each.secret_name} is out of the reach of {workloads} on "
                f"{listed(row[0] for row in far)}, so its injection will fail. Use a provider in the workload's "
                "namespace."
            )
    return list(dict.fromkeys(remarks))
