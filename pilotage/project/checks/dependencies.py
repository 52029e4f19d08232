"""Rules for `depends_on`: first as every template writes it, then as each cluster deploys it."""

from collections.abc import Iterator, Sequence

from pilotage.project.checks.common import Catalogue, is_in_doubt
from pilotage.project.dependencies import InstanceIndex, split, walk
from pilotage.project.model import Cluster, Template
from pilotage.project.places import Place
from pilotage.project.problems import Problem, suggest
from pilotage.project.schema.cluster import Instance
from pilotage.project.schema.template import Kustomization

# A template or an instance, and one of its kustomizations.
Part = tuple[str, str]


class DependencyCheck:
    """A fault in a template is reported there once, not again for each cluster that uses the template."""

    def __init__(self, templates: Catalogue[Template], clusters: Sequence[Cluster], *, knows_all_names: bool) -> None:
        self._templates = templates
        self._clusters = clusters
        self._knows_all_names = knows_all_names
        self._templates_of_instance: dict[str, set[str]] = {}
        for instance in (instance for cluster in clusters for instance in cluster.instances):
            self._templates_of_instance.setdefault(instance.name, set()).add(instance.template_name)
        self._faulty: set[tuple[str, str, str]] = set()
        self._cycles: set[frozenset[Part]] = set()

    def problems(self) -> Iterator[Problem]:
        yield from self._check_templates()
        for cluster in self._clusters:
            yield from self._check_cluster(cluster)

    def _check_templates(self) -> Iterator[Problem]:
        graph: dict[Part, dict[Part, Place]] = {}
        for template in self._templates.found.values():
            for kustomization, place in template.placed_kustomizations():
                edges = graph.setdefault((template.name, kustomization.name), {})
                for dependency, at in place.at("depends_on").each(kustomization.depends_on):
                    if not isinstance(dependency, str):
                        continue
                    owner, name = split(dependency)
                    target = self._template_named(owner) if owner else template
                    if fault := self._fault(template, kustomization, dependency, target):
                        self._faulty.add((template.name, kustomization.name, dependency))
                        yield at.error(fault)
                    elif target:
                        edges[target.name, name] = at
        for cycle in walk({part: list(edges) for part, edges in graph.items()})[1]:
            self._cycles.add(frozenset(cycle))
            yield graph[cycle[-1]][cycle[0]].error(_describe(cycle))

    def _template_named(self, owner: str) -> Template | None:
        """Return the template that `owner` means on every cluster, if it means only one."""
        return self._templates.found.get(owner) if self._templates_of_instance.get(owner, {owner}) == {owner} else None

    def _fault(self, template: Template, own: Kustomization, dependency: str, target: Template | None) -> str | None:
        owner, name = split(dependency)
        if target is template and name == own.name:
            return f"The kustomization '{name}' depends on itself, which is a cycle. Remove the dependency."
        if target and (lack := _lacks(target, name)):
            return f"The dependency '{dependency}' does not exist: {lack}"
        if owner and self._knows_all_names and not self._templates.may_be_unreadable(owner):
            known = self._templates.found.keys() | self._templates_of_instance.keys()
            if owner not in known:
                advice = suggest(owner, sorted(known), "Add it, or remove the dependency.")
                return f"The dependency '{dependency}' does not exist: no instance or template is '{owner}'. {advice}"
        return None

    def _check_cluster(self, cluster: Cluster) -> Iterator[Problem]:
        index = InstanceIndex(cluster.instances)
        placed = cluster.placed_instances()
        in_doubt = cluster.in_doubt or cluster.place.at("spec", "templates").lost_items
        in_doubt = in_doubt or any(is_in_doubt(place) for _, place in placed)
        graph: dict[Part, list[Part]] = {}
        owners: dict[str, tuple[Instance, Place]] = {}
        for instance, place in placed:
            owners[instance.name] = instance, place
            for part, dependency in self._deployed_dependencies(instance):
                owner, name = split(dependency)
                targets = index.candidates(owner) if owner else [instance]
                if reason := self._why_not_deployed(targets, owner or instance.name, name):
                    if not in_doubt:
                        yield place.error(f"{'/'.join(part)} depends on '{dependency}', {reason}")
                else:
                    graph.setdefault(part, []).append((targets[0].name, name))
        for cycle in walk(graph)[1]:
            if frozenset((owners[name][0].template_name, part) for name, part in cycle) not in self._cycles:
                yield owners[cycle[0][0]][1].error(_describe(cycle))

    def _deployed_dependencies(self, instance: Instance) -> Iterator[tuple[Part, str]]:
        template = self._templates.found.get(instance.template_name)
        for kustomization in template.kustomizations if template else ():
            for dependency in kustomization.depends_on:
                is_deployed = isinstance(dependency, str) and instance.deploys(kustomization)
                if is_deployed and (instance.template_name, kustomization.name, dependency) not in self._faulty:
                    yield (instance.name, kustomization.name), str(dependency)

    def _why_not_deployed(self, targets: list[Instance], owner: str, name: str) -> str | None:
        if not targets:
            return f"which is not deployed on this cluster. Add '{owner}' to `templates`, or remove the dependency."
        if len(targets) > 1:
            names = ", ".join(target.name for target in targets)
            return f"which has several instances here: {names}. Name one in `depends_on`, or call one '{owner}'."
        template = self._templates.found.get(targets[0].template_name)
        if template is None:
            return None
        if lack := _lacks(template, name):
            return f"which is not deployed: {lack}"
        if any(each.name == name and not targets[0].deploys(each) for each in template.kustomizations):
            return "which is disabled, so not deployed. Enable it, or disable what depends on it."
        return None


def _lacks(template: Template, name: str) -> str | None:
    if name in template.declared or template.place.at("spec", "kustomizations").lost_items:
        return None
    advice = suggest(name, template.declared, f"It has: {', '.join(template.declared)}.")
    return f"the template '{template.name}' has no kustomization '{name}'. {advice}"


def _describe(cycle: list[Part]) -> str:
    chain = " → ".join("/".join(part) for part in [*cycle, cycle[0]])
    return f"Dependencies form a cycle: {chain}. Remove one of them."
