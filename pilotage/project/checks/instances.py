"""Rules between a cluster's instances and the templates that they use."""

from collections.abc import Iterator, Sequence

from pilotage.project.charts import check_chart_overlay, check_release_name, check_values_files
from pilotage.project.checks.common import Catalogue, check_folder, check_value, is_in_doubt
from pilotage.project.checks.templates import NOTHING_KEPT
from pilotage.project.declarations import is_required
from pilotage.project.merging import keep_kinds, merge_overlay
from pilotage.project.model import Cluster, Template, locate
from pilotage.project.places import Place
from pilotage.project.problems import Problem, suggest
from pilotage.project.schema.cluster import Instance
from pilotage.project.schema.sources import TemplateSource
from pilotage.project.schema.template import Kustomization
from pilotage.sources.tree import Tree
from pilotage.wording import listed


def check_instances(
    tree: Tree, cluster: Cluster, templates: Catalogue[Template], sources: Sequence[TemplateSource]
) -> Iterator[Problem]:
    for instance, place in cluster.placed_instances():
        if place.at("template").damaged:
            continue
        entries = [(each, at) for layer in cluster.layers for each, at in layer.entries if each.name == instance.name]
        if template := templates.found.get(instance.template_name):
            for entry, at in entries if cluster.groups else [(instance, place)]:
                yield from _check_overrides(tree, entry, at, template)
                yield from _check_declared(entry, at, template)
            yield from _check_values(cluster, instance, place, template)
            yield from check_release_name(template, instance.name, place.at("name"))
        elif not (cluster.in_doubt or templates.may_be_unreadable(instance.template_name)):
            naming = [at.at("template") for each, at in entries if each.template]
            at = naming[-1] if naming else place.at("name")
            yield at.error(_unknown_template(instance.template_name, templates, sources))
    yield from _check_cluster_values(cluster, templates)
    yield from _check_flux_names(cluster, templates)


def check_requirements(cluster: Cluster, templates: Catalogue[Template]) -> Iterator[Problem]:
    for instance, place in cluster.placed_instances():
        template = templates.found.get(instance.template_name)
        if template is None or not instance.enabled or is_in_doubt(place):
            continue
        for need in template.document.spec.requirements:
            labelled = [node.labels[need.key] for node in cluster.nodes if need.key in node.labels]
            count = sum(need.value in (None, value) for value in labelled)
            if count < need.at_least:
                label = need.key if need.value is None else f"{need.key}={need.value}"
                nodes = "a node" if need.at_least == 1 else f"{need.at_least} nodes"
                yield place.error(
                    f"The template '{template.name}' requires {nodes} with the label {label}, and "
                    f"{'this cluster' if place.file == cluster.file else cluster.name} "
                    f"declares {count}. Add the label to a node or its profile, or remove the instance."
                )


def _unknown_template(name: str, templates: Catalogue[Template], sources: Sequence[TemplateSource]) -> str:
    elsewhere = f" It is not in the source {listed(repr(each.name) for each in sources)} either." if sources else ""
    advice = suggest(name, templates.found, f"Add it as templates/{name}/template.yaml, or remove the instance.")
    return f"Unknown template '{name}'.{elsewhere} {advice}"


def _check_overrides(tree: Tree, instance: Instance, place: Place, template: Template) -> Iterator[Problem]:
    kustomizations = {each.name: each for each in template.kustomizations}
    for name in instance.kustomizations:
        at = place.at("kustomizations", name)
        if name in kustomizations:
            yield from _check_override(tree, instance, at, template, kustomizations[name])
        elif not template.place.at("spec", "kustomizations").lost_items:
            advice = suggest(name, kustomizations, f"It has: {', '.join(kustomizations)}.")
            yield at.error(f"The template '{template.name}' has no kustomization '{name}'. {advice}")


def _check_override(
    tree: Tree, instance: Instance, place: Place, template: Template, own: Kustomization
) -> Iterator[Problem]:
    override = instance.override(own.name)
    preservation = override.preservation
    if preservation and preservation.mode == "custom" and not keep_kinds(own.preservation, preservation):
        yield place.at("preservation").warning(NOTHING_KEPT)
    if override.path:
        yield from check_folder(tree, template.folder, override.path, place.at("path"))
    folder = locate(template.folder, override.path or own.path)
    if own.chart:
        yield from check_chart_overlay(override, place)
        yield from check_values_files(tree, own.chart, folder, place.at("path")) if override.path else ()
    if (override.path or override.components) and tree.is_folder(folder) and not place.at("path").damaged:
        for component, at in place.at("components").each(merge_overlay(own, override).components or ()):
            yield from check_folder(tree, folder, component, at, "component")


def _check_declared(entry: Instance, place: Place, template: Template) -> Iterator[Problem]:
    if not template.place.damaged:
        for name in (name for name in entry.values if name not in template.variables):
            advice = suggest(name, template.variables, "Declare it under `substitutions`, or remove it.")
            message = f"The template '{template.name}' declares no variable '{name}', so it has no effect. {advice}"
            yield place.at("values", name).warning(message)


def _check_values(cluster: Cluster, instance: Instance, place: Place, template: Template) -> Iterator[Problem]:
    given, shared = cluster.given(instance.name), cluster.place.at("spec", "values")
    in_doubt = cluster.in_doubt or is_in_doubt(place)
    for kustomization in template.kustomizations:
        for name, variable in template.declared[kustomization.name].items():
            if name in given:
                yield from check_value(variable, given[name].text, given[name].place)
            elif is_required(variable) and instance.deploys(kustomization):
                may_be_given = place.at("values", name).damaged or shared.at(name).damaged
                if not (may_be_given or in_doubt or _may_have_default(template, kustomization, name)):
                    where = "" if place.file == cluster.file else f" on {cluster.name}"
                    yield place.error(
                        f"The instance '{instance.name}'{where} is missing a value for '{name}', which has no default. "
                        "Set it under the `values` of the instance or the cluster."
                    )


def _may_have_default(template: Template, kustomization: Kustomization, name: str) -> bool:
    """Whether a fault in the template may have hidden a variable's default, or that it is not needed."""
    place = next(at for each, at in template.placed_kustomizations() if each is kustomization)
    declarations = place.at("substitutions").each(kustomization.substitutions)
    parts = [template.place.at("spec", "versions"), place.at("enabled"), place.at("namespace")]
    return any(part.damaged for part in [*parts, *(at for each, at in declarations if each.name == name)])


def _check_cluster_values(cluster: Cluster, templates: Catalogue[Template]) -> Iterator[Problem]:
    declared: set[str] = set()
    for instance in cluster.instances:
        template = templates.found.get(instance.template_name)
        if template is None or template.place.damaged:
            return
        declared.update(template.variables)
    if cluster.in_doubt or cluster.place.at("spec", "templates").damaged:
        return
    for name in (name for name in cluster.document.spec.values if name not in declared):
        advice = suggest(name, sorted(declared), "Declare it under a template's `substitutions`, or remove it.")
        message = f"No template on this cluster declares a variable '{name}', so it has no effect. {advice}"
        yield cluster.place.at("spec", "values", name).warning(message)


def _check_flux_names(cluster: Cluster, templates: Catalogue[Template]) -> Iterator[Problem]:
    owners: dict[str, str] = {}
    for instance, place in cluster.placed_instances():
        template = templates.found.get(instance.template_name)
        for kustomization in filter(instance.deploys, template.kustomizations if template else ()):
            flux_name, owner = f"{instance.name}-{kustomization.name}", f"{instance.name}/{kustomization.name}"
            if owners.setdefault(flux_name, owner) != owner:
                yield place.warning(
                    f"{owner} and {owners[flux_name]} collide: Flux would call both '{flux_name}'. "
                    "Rename one before exporting to Flux."
                )
