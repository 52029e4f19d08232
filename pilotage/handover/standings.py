"""Where each Kustomization stands in a hand-over, and in which order to go on.

Dependents go before what they depend on, the reverse of an apply: a suspended Kustomization's revision no longer moves,
and Flux holds back whatever depends on it and shares its source. Children go before their parent, whose source is the
only way to change them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from pilotage.handover.kustomizations import RECORD, Kustomization, labelled_owner
from pilotage.objects import FLUX_KUSTOMIZATION, ObjectKey
from pilotage.plan.model import Owned
from pilotage.project.resolved import ResolvedInstance
from pilotage.render.result import RenderedInstance


class State(StrEnum):
    ACTIVE = "active"
    CONTESTED = "contested"
    SUSPENDED = "suspended"
    STOPPED = "stopped"
    HANDED_OVER = "handed_over"
    REMOTE = "remote"
    DELETING = "deleting"


@dataclass(eq=False)
class Standing:
    """Other Kustomizations are named as `namespace/name`."""

    kustomization: Kustomization
    instances: dict[str, list[ObjectKey]]
    """The objects of its inventory, by the instance that renders or holds them."""
    unrendered: list[ObjectKey]
    """The rest, but for Kustomizations, which are handed over in their own right."""
    state: State
    parents: list[str] = field(default_factory=list)
    children: list[str] = field(default_factory=list)
    dependents: list[str] = field(default_factory=list)
    together_with: list[str] = field(default_factory=list)
    """Those that share an instance with it. A plan takes whole instances, so it takes these too."""
    waits_for: list[str] = field(default_factory=list)
    order: int | None = None
    """Its round, from 1, while it is still to be handed over. Those of one round may go in any order."""

    @property
    def ref(self) -> str:
        return self.kustomization.ref

    @property
    def can_hand_over(self) -> bool:
        return self.state not in (State.HANDED_OVER, State.REMOTE, State.DELETING)

    @property
    def can_give_back(self) -> bool:
        return self.state is State.CONTESTED or (
            RECORD in self.kustomization.marks and self.state is not State.DELETING
        )

    @property
    def manages_itself(self) -> bool:
        return self.kustomization.key in self.kustomization.inventory


def standings_of(
    kustomizations: Collection[Kustomization],
    rendered: Mapping[str, RenderedInstance],
    inventory: Mapping[ObjectKey, Owned],
    applied: Mapping[str, ResolvedInstance],
) -> dict[str, Standing]:
    """Return them by name, in the order of the hand-over, and then those that need none."""
    specs = {**applied, **{name: each.spec for name, each in rendered.items()}}
    policies = {name for name, spec in specs.items() if spec.installs_policy}
    held = {key: each.owner.instance for key, each in inventory.items() if each.owner.instance not in policies}
    claims = _claims({name: each for name, each in rendered.items() if name not in policies}, held)
    standings = {each.ref: _standing(each, claims, held, applied) for each in kustomizations}
    _relate(standings)
    _group(standings.values())
    _put_in_order(standings)
    ordered = sorted(standings.values(), key=lambda each: (each.order is None, each.order, each.ref))
    return {each.ref: each for each in ordered}


def _claims(rendered: Mapping[str, RenderedInstance], held: Mapping[ObjectKey, str]) -> dict[ObjectKey, set[str]]:
    """Rendering may give a namespace to a kind that has none. Flux then lists the object without it."""
    claims = defaultdict(set)
    for name, instance in rendered.items():
        for key in map(ObjectKey.of, instance.manifests):
            claims[key].add(name)
            claims[key._replace(namespace="")].add(name)
    for key, name in held.items():
        claims[key].add(name)
    return claims


def _standing(
    kustomization: Kustomization,
    claims: Mapping[ObjectKey, set[str]],
    held: Collection[ObjectKey],
    applied: Collection[str],
) -> Standing:
    instances, unrendered = defaultdict(list), []
    for key in sorted(kustomization.inventory):
        for name in claims.get(key, ()):
            instances[name].append(key)
        if key not in claims and key.group_kind != FLUX_KUSTOMIZATION:
            unrendered.append(key)
    if kustomization.is_remote or kustomization.is_deleting:
        state = State.REMOTE if kustomization.is_remote else State.DELETING
    elif kustomization.is_stopped:
        state = State.HANDED_OVER if all(name in applied for name in instances) else State.STOPPED
    elif kustomization.is_suspended:
        state = State.SUSPENDED
    else:
        state = State.CONTESTED if any(key in held for key in kustomization.inventory) else State.ACTIVE
    return Standing(kustomization, dict(sorted(instances.items())), unrendered, state)


def _relate(standings: Mapping[str, Standing]) -> None:
    listed_by = defaultdict(set)
    for ref, standing in standings.items():
        for key in (each for each in standing.kustomization.inventory if each.group_kind == FLUX_KUSTOMIZATION):
            listed_by[f"{key.namespace}/{key.name}"].add(ref)
    for ref, standing in standings.items():
        parents = listed_by[ref] | {labelled_owner(standing.kustomization.live)}
        standing.parents = sorted(parents & standings.keys() - {ref})
        for parent in standing.parents:
            standings[parent].children.append(ref)
        for other in set(standing.kustomization.depends_on) & standings.keys() - {ref}:
            standings[other].dependents.append(ref)


def _group(standings: Iterable[Standing]) -> None:
    groups: list[tuple[set[str], list[Standing]]] = []
    for standing in standings:
        instances, members = set(standing.instances), [standing]
        for other in [each for each in groups if not instances.isdisjoint(each[0])]:
            groups.remove(other)
            instances, members = instances | other[0], members + other[1]
        groups.append((instances, members))
    for _, members in groups:
        for each in members:
            each.together_with = sorted(other.ref for other in members if other is not each)


def _put_in_order(standings: Mapping[str, Standing]) -> None:
    left = {ref: each for ref, each in standings.items() if each.can_hand_over}
    for ref, standing in left.items():
        group = [standings[each] for each in (ref, *standing.together_with)]
        before = {other for each in group for other in (*each.children, *each.dependents)}
        standing.waits_for = sorted(before & left.keys() - {each.ref for each in group})
    order = 0
    while left:
        order += 1
        free = [ref for ref, each in left.items() if left.keys().isdisjoint(each.waits_for)]
        for ref in free or _breaking_a_cycle(left):
            left.pop(ref).order = order


def _breaking_a_cycle(left: Mapping[str, Standing]) -> set[str]:
    """Each waits for another, so following any one's waits comes round. That group goes first, with a confirmation."""
    seen, ref = set(), min(left)
    while ref not in seen:
        seen.add(ref)
        ref = next(each for each in left[ref].waits_for if each in left)
    group = {ref, *left[ref].together_with} & left.keys()
    for each in group:
        left[each].waits_for = [other for other in left[each].waits_for if other not in left]
    return group
