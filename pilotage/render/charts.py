"""From a kustomization that is a Helm chart to its objects."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from pilotage.charts.errors import ChartError, ValuesError
from pilotage.charts.helm import Capabilities, Release
from pilotage.charts.package import Package
from pilotage.charts.shelf import Shelf
from pilotage.objects import Manifest
from pilotage.project.resolved import ResolvedChart
from pilotage.render import chart_output
from pilotage.render.chart_recipe import STAND_IN_LENGTH, ChartRun
from pilotage.render.chart_sealing import seal
from pilotage.render.chart_values import Values, at_pointer, read_values
from pilotage.render.manifests import read_objects
from pilotage.render.result import RenderError
from pilotage.render.substitution import Substitution
from pilotage.sources.tree import Tree
from pilotage.versions.subjects import Subject, SubjectError
from pilotage.wording import listed


class RenderedChart(NamedTuple):
    objects: list[Manifest]
    notices: list[str]


class ChartRenderer:
    """Renders charts for one cluster, which is asked for its capabilities only if there is a chart."""

    def __init__(self, shelf: Shelf, ask: Callable[[], Capabilities] = Capabilities) -> None:
        self.shelf, self._ask = shelf, ask
        self._coming = Capabilities()

    @cached_property
    def _served(self) -> Capabilities:
        return self._ask()

    @property
    def capabilities(self) -> Capabilities:
        return self._served.with_apis(self._coming.apis)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.capabilities.model_dump_json().encode()).hexdigest()

    def capabilities_for(self, package: Package) -> Capabilities:
        return self.capabilities.with_definitions(_own_definitions(package))

    def expect(self, manifests: Iterable[Manifest]) -> None:
        """Count the CRDs among these as served, so that the first plan is not followed by a second."""
        self._coming = self._coming.with_definitions(manifests)

    def render(self, tree: Tree, chart: ResolvedChart, namespace: str, substitution: Substitution) -> RenderedChart:
        values = read_values(tree, chart, substitution)
        try:
            subject = Subject.of_chart(chart.chart, chart.repository, chart.oci)
            package = self.shelf.get(subject, chart.version)
        except (SubjectError, ChartError) as error:
            raise RenderError(str(error), may_pass=isinstance(error, ChartError)) from None
        # To a chart, an API that could not be read would be absent, and the plan would delete what it makes for it.
        if asked := [api for api in self.capabilities.unread if package.names_a_kind_of(api)]:
            cause = f"the cluster did not list the kinds of {listed(asked)}, which the chart {chart.chart} names."
            raise RenderError(f"{cause} Plan again once that API answers.", may_pass=True)
        capabilities = self.capabilities_for(package)
        release = Release(name=chart.release, namespace=namespace, capabilities=capabilities, crds=chart.crds)
        run = ChartRun(
            subject=subject, version=chart.version, release=release, values=values.merged, texts=values.texts
        )
        try:
            if run.texts:
                with suppress(ChartError):
                    return _render(package, run, values)
            # A chart may insist on a length.
            return _render(package, run := run.model_copy(update={"longer_by": 0}), values)
        except ChartError as error:
            cause = run.masked(run.masked(str(error), 1))
            if run.texts and not isinstance(error, ValuesError):
                cause += (
                    f" In this render {listed(run.secrets)} had a stand-in of {STAND_IN_LENGTH} letters and digits. "
                    "If the chart needs another form, have it read an existing Secret."
                )
            file = values.file_of(next(iter(error.places), ())) if isinstance(error, ValuesError) else None
            raise RenderError(f"with the chart {chart.chart} {chart.version}, {cause}", file) from None


def _render(package: Package, run: ChartRun, values: Values) -> RenderedChart:
    def render(number: int, *, checks_schema: bool = False) -> chart_output.Output:
        return chart_output.run(package, run.release, run.values_standing_in(number), checks_schema=checks_schema)

    try:
        output = render(0, checks_schema=True)
    except ValuesError as error:
        # A stand-in need not fit the schema. The real value is checked when it is read.
        if not error.places or any(str(at_pointer(run.values, each)) not in values.texts for each in error.places):
            raise
        output = render(0)
    random = seal(run, output.objects, lambda number: render(number).objects)
    return RenderedChart(output.objects, _notices(package, random, output.unused))


def _own_definitions(package: Package) -> Iterable[Manifest]:
    """`helm install` applies what is in crds/ before it renders the rest."""
    for path, content in package.files.items():
        if "crds" in path.split("/")[:-1] and "templates/" not in path and path.endswith((".yaml", ".yml", ".json")):
            try:
                yield from read_objects(content, path)
            except RenderError:
                continue  # If helm reads the file too, its fault is reported then.


def _notices(package: Package, random: list[str], unused: list[str]) -> list[str]:
    notices = []
    if random:
        notices.append(
            f"Its chart makes up {listed(random)} anew in each render. Pilotage keeps the value that the cluster has, "
            "and masks it. To choose one, set it in the values."
        )
    if package.looks_up:
        notices.append(
            "Its chart calls `lookup`, which finds nothing here, since a render never reads the cluster. "
            "Set in the values whatever it should have found."
        )
    if unused:
        notices.append(f"Its chart's delete hooks are never run: {listed(unused)}. Do their work before you remove it.")
    if package.unchecked:
        notices.append(
            f"Values are not checked against {listed(package.unchecked)}, which needs the network to be read."
        )
    return notices
