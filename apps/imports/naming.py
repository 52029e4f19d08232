"""What the names chosen for an import's clusters come to."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Naming(NamedTuple):
    merged: dict[str, str]
    """Clusters that become a part of another, with the name that it was found as."""
    names: dict[str, str]
    """The name in Pilotage of each that is left."""

    @property
    def bind(self) -> dict[str, str]:
        return {found: name for found, name in self.names.items() if name != found}


def naming(clusters: Iterable[str], bind: Mapping[str, str]) -> Naming:
    """Of those that get one name, the files keep the one that has it already, or else the first."""
    chosen = {found: bind.get(found, found) for found in clusters}
    kept: dict[str, str] = {}
    for found in sorted(chosen, key=lambda each: chosen[each] != each):
        kept.setdefault(chosen[found], found)
    merged = {found: kept[name] for found, name in chosen.items() if kept[name] != found}
    return Naming(merged, {found: name for found, name in chosen.items() if found not in merged})
