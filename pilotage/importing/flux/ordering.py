"""Dependencies between instances, from `dependsOn` and from which Kustomization applies which."""

from pilotage.importing.flux.fields import is_of_kustomization
from pilotage.importing.flux.nodes import Node, Ref
from pilotage.importing.units import Unit
from pilotage.importing.workshop import Workshop
from pilotage.project.dependencies import walk


def link(shop: Workshop, nodes: dict[Ref, Node], units: dict[Node, Unit]) -> None:
    """`units` has the Kustomizations that are instances. One that only applies others is passed through."""
    for node, unit in units.items():
        needs: dict[Node | Ref, None] = {}
        _before(node, node, nodes, units, needs, set())
        unit.needs = [units[each] for each in needs if isinstance(each, Node) and each is not node]
        for ref in (each for each in needs if isinstance(each, Ref)):
            unit.flux_needs.append((ref.namespace, ref.name))
            reason = f"{node} depends on {ref}, which is no instance, so plans wait for Flux to call that Ready."
            shop.note(node.file, reason, "When Flux no longer runs it, remove it from the template's `depends_on`.")
    while cycles := walk({unit: unit.needs for unit in units.values()})[1]:
        first, last = cycles[0][0], cycles[0][-1]
        last.needs.remove(first)
        chain = " → ".join(each.name for each in (*cycles[0], first))
        reason = f"Dependencies form a cycle, {chain}, so {last.name} does not wait for {first.name}."
        shop.note(last.file, reason, "Check that this is the one to leave out.")


def _before(
    node: Node,
    start: Node,
    nodes: dict[Ref, Node],
    units: dict[Node, Unit],
    found: dict[Node | Ref, None],
    seen: set[Node],
) -> None:
    """Gather what must be healthy before a Kustomization is applied."""

    def ready(ref: Ref) -> None:
        other = nodes.get(ref)
        if other is None or other.unit is None:
            found[ref] = None
        elif other not in seen:
            seen.add(other)
            if other in units:
                found[other] = None
            else:
                _before(other, start, nodes, units, found, seen)
            # A parent is Ready only once those that it checks are, which its own children cannot wait for.
            for checked in () if other in (start, *start.ancestors) else _checked_by(other):
                ready(checked)

    if node.parent:
        ready(node.parent.ref)
    for dependency in node.items("dependsOn"):
        ready(Ref.to(dependency, node.ref.namespace, node.ref.kind))


def _checked_by(node: Node) -> list[Ref]:
    if node.flag("wait"):
        return [each.ref for each in node.children]
    return [Ref.to(each, node.ref.namespace) for each in node.items("healthChecks") if is_of_kustomization(each)]
