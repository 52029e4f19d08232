"""Where a cluster's variables come from. It is said once, as a parent's patch gives every child the same entries."""

from collections import defaultdict

from pilotage.importing.flux.nodes import Node
from pilotage.importing.flux.scopes import Scope
from pilotage.importing.units import Unit
from pilotage.importing.workshop import Workshop
from pilotage.wording import listed

_MOST = 200
_WORDS = {
    "copied": (
        "The values of {few} are copied to cluster.yaml, and no longer read from there.",
        "Change them in cluster.yaml from now on.",
    ),
    "overridable": (
        "Flux lets {few}, which the repository lacks, replace values and defaults.",
        "If the cluster has it, put its values in cluster.yaml.",
    ),
    "read": (
        "Variables are read from the cluster, and are masked.",
        "Add a `kubernetes` connector that may read {every}, and grant it to the project.",
    ),
    "assumed": (
        "No file gives {every}, so each is looked for in the cluster. As in Flux, a missing key gives the "
        "manifest's default, or empty text.",
        "If one is no variable of Flux's, as in a script or a dashboard, write `$${{` in place of its `${{`.",
    ),
}


class Remarks:
    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        self._names: dict[tuple[str, str], set[str]] = defaultdict(set)

    def add(self, node: Node, unit: Unit, scope: Scope) -> None:
        file = (node.ancestors[-1] if node.parent else node).file
        for name, variable in unit.variables.items():
            if variable.text is not None and name in scope.copied_from:
                self._names[file, "copied"].add(str(scope.copied_from[name]))
            if name in scope.overridable:
                self._names[file, "overridable"].add(str(scope.overridable[name]))
            if variable.store and variable.store["type"] == "kubernetes":
                self._names[file, "read"].add(f"`{variable.store['path']}`")
                if variable.is_assumed and "default" in variable.store:
                    self._names[file, "assumed"].add(str(variable.store["key"]))

    def note(self) -> None:
        for (file, subject), names in self._names.items():
            words = {"few": listed(sorted(names)), "every": listed(sorted(names), most=_MOST)}
            reason, advice = (each.format(**words) for each in _WORDS[subject])
            self._shop.note(file, reason, advice)
