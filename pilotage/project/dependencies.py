"""What `depends_on` names on a cluster, and the order that follows from it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from pilotage.project.schema.cluster import Instance

N = TypeVar("N", bound=Hashable)


def split(dependency: str) -> tuple[str | None, str]:
    """Split `owner/kustomization`. With no owner, the kustomization is in the same instance."""
    owner, _, kustomization = dependency.rpartition("/")
    return owner or None, kustomization


class InstanceIndex:
    """Finds the instance that the `t` of `t/k` names."""

    def __init__(self, instances: Iterable[Instance]) -> None:
        self._by_name: dict[str, Instance] = {}
        self._by_template: dict[str, list[Instance]] = {}
        for instance in instances:
            if self._by_name.setdefault(instance.name, instance) is instance:
                self._by_template.setdefault(instance.template_name, []).append(instance)

    def candidates(self, owner: str) -> list[Instance]:
        """Return the instance of that name, else the instances of that template. A dependency needs exactly one."""
        if owner in self._by_name:
            return [self._by_name[owner]]
        instances = self._by_template.get(owner, [])
        return [instance for instance in instances if instance.enabled] or instances


def walk(graph: Mapping[N, Sequence[N]]) -> tuple[list[N], list[list[N]]]:
    """Return a graph's nodes depth-first, dependencies first, and the cycles met. Edges out of the graph are ignored.

    It does not recurse, as a chain of dependencies may be longer than Python's stack.
    """
    finished: dict[N, None] = {}
    cycles: list[list[N]] = []
    for start in graph:
        if start in finished:
            continue
        trail = {start: iter(graph[start])}
        while trail:
            node = next(reversed(trail))
            dependency = next(trail[node], None)
            if dependency is None:
                del trail[node]
                finished[node] = None
            elif dependency in trail:
                nodes = list(trail)
                cycles.append(nodes[nodes.index(dependency) :])
            elif dependency in graph and dependency not in finished:
                trail[dependency] = iter(graph[dependency])
    return list(finished), cycles
