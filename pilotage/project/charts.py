"""Kustomizations that are Helm charts: their rules, and what they come to on a cluster."""

from collections.abc import Iterator, Mapping

from pilotage.project.model import Template, leaves_project, locate
from pilotage.project.mounts import whole_of
from pilotage.project.places import Place
from pilotage.project.problems import Problem
from pilotage.project.resolved import ResolvedChart, Value
from pilotage.project.schema.overlays import Overlay
from pilotage.project.schema.substitutions import HelmChart
from pilotage.project.schema.template import RELEASE_NAME, Chart, Kustomization
from pilotage.project.version_entries import entries_of
from pilotage.sources.tree import Tree

_DEFAULT_VALUES = ("values.yaml", "values.yml")


def resolve_chart(
    tree: Tree, template: Template, chart: Chart, instance: str, folder: str, values: Mapping[str, Value]
) -> ResolvedChart:
    followed = _followed(template, chart)
    assert followed
    return ResolvedChart(
        entry=chart.entry,
        **followed.model_dump(),
        version=values[chart.entry].text or "",
        release=chart.release or instance,
        crds=chart.crds,
        values=tuple(_values_files(tree, chart, folder)),
    )


def check_chart(tree: Tree, template: Template, own: Kustomization, place: Place) -> Iterator[Problem]:
    if own.chart is None:
        return
    entry, variable = own.chart.entry, template.declared[own.name].get(own.chart.entry)
    if not (variable and _followed(template, own.chart)):
        if not template.place.at("spec", "versions").damaged:
            message = f"No version entry '{entry}' follows a chart. Add one to `versions`, with `helm`."
            yield place.at("chart", "entry").error(message)
    elif variable.is_secret:
        yield place.at("chart", "entry").error(f"A chart's version is shown, so '{entry}' cannot be sensitive.")
    if own.namespace and own.namespace.force:
        yield place.at("namespace", "force").error("A chart chooses its objects' namespaces. Remove `force`.")
    yield from check_chart_overlay(own, place)
    yield from check_values_files(tree, own.chart, locate(template.folder, own.path), place.at("chart", "values"))


def check_chart_overlay(overlay: Overlay, place: Place) -> Iterator[Problem]:
    for field in ("components", "patches", "images"):
        if getattr(overlay, field):
            yield place.at(field).error(f"`{field}` is kustomize's, and this is a chart. Use the chart's values.")


def check_values_files(tree: Tree, chart: Chart, folder: str, place: Place) -> Iterator[Problem]:
    for file in chart.values or ():
        if leaves_project(located := locate(folder, file)):
            yield place.error(f"The values file '{file}' leaves {whole_of(folder)}. Point it at a file inside it.")
        elif located not in tree:
            yield place.error(f"The values file '{file}' is missing: there is no {located}. Add it, or correct it.")


def check_release_name(template: Template, instance: str, place: Place) -> Iterator[Problem]:
    names_one = any(each.chart and not each.chart.release for each in template.kustomizations)
    if names_one and not RELEASE_NAME.accepts(instance):
        yield place.error(f"The instance names its chart's release, so this must be {RELEASE_NAME.rule}.")


def _followed(template: Template, chart: Chart) -> HelmChart | None:
    return next((each.declaration.helm for each in entries_of(template) if each.name == chart.entry), None)


def _values_files(tree: Tree, chart: Chart, folder: str) -> list[str]:
    if chart.values is not None:
        return [locate(folder, each) for each in chart.values]
    return [file for each in _DEFAULT_VALUES if (file := locate(folder, each)) in tree]
