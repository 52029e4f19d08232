"""From a resolved cluster to its Flux objects."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from pilotage.errors import PilotageError
from pilotage.flux import needs, releases
from pilotage.flux.controllers import controller_patches
from pilotage.flux.fitting import Fit, Fitting
from pilotage.flux.kustomizations import common_metadata, kustomization
from pilotage.flux.leftovers import leftovers, source_limits
from pilotage.flux.model import PRUNE, Export, Exported, FluxError, Key, Limit, NeededSecret
from pilotage.flux.preparing import prepared
from pilotage.flux.source import oci_repository
from pilotage.flux.units import Unit, check_names, defaults_of, units_of
from pilotage.objects import NAMESPACE, Manifest, dig, group_kind
from pilotage.project.model import Project
from pilotage.project.resolved import KustomizationRef, ResolvedCluster
from pilotage.render.cache import BuildCache
from pilotage.render.kinds import Kinds
from pilotage.render.namespaces import SYSTEM_NAMESPACES, namespace_manifest, place
from pilotage.render.renderer import PARALLEL_BUILDS, Renderer, refuse_duplicates
from pilotage.render.result import RenderError

Rendered = dict[KustomizationRef, list[Manifest]]
Pace = Callable[[], None] | None
T = TypeVar("T")


def export_cluster(
    project: Project, resolved: ResolvedCluster, renderer: Renderer, cache: BuildCache, tag: str = "", pace: Pace = None
) -> Export:
    """`tag` replaces the one that the OCIRepository would follow. `cache` is the renderer's.

    Builds run in threads. With `pace` they run in this one, and it is called before each kustomization, to raise if
    the export is to stop there.
    """
    cluster = project.cluster(resolved.name)
    spec, defaults = cluster.document.spec, defaults_of(project, cluster)
    if not (spec.oci or spec.git):
        raise FluxError(
            f"{cluster.file}: the cluster {cluster.name} has neither `oci` nor `git`, so Flux has nowhere to read it "
            "from. Add `oci`, with a `registry` and a `repository`, to its `spec`."
        )
    source = oci_repository(cluster, defaults, tag) if spec.oci or tag else None
    check_names(units := units_of(project, resolved))
    resolved = _prepared(project, resolved, units, cache, pace)
    units = units_of(project, resolved)
    rendered = _render(project, resolved, units, renderer)
    _mark_kept(units, rendered)

    def fit(unit: Unit) -> Fit:
        fitting = Fitting(project.tree, unit, rendered[unit.ref], common_metadata(unit), cache)
        with about(unit):
            return fitting.in_artifact() if source else fitting.in_git()

    fits = list(zip(units, _for_each(units, fit, pace), strict=True))
    kind, root = ("OCIRepository", "") if source else ("GitRepository", (spec.git and spec.git.path) or "")
    secrets = [*_pull_secret(source), *(secret for pair in fits for secret in needs.needed_secrets(*pair))]
    return Export(
        source=source,
        namespaces=tuple(_implied_namespaces(units, rendered, defaults.flux_namespace)),
        kustomizations=tuple(
            Exported(unit.instance, unit.spec.name, unit.template.name, kustomization(unit, each, kind, root, rendered))
            for unit, each in fits
        ),
        controller_patches=tuple(controller_patches(spec.flux.controllers if spec.flux else None)),
        secrets=tuple(dict.fromkeys(secrets)),
        limits=(
            *source_limits(project, cluster, tag),
            *_duplicates(rendered),
            *(limit for pair in fits for limit in needs.limits_of(*pair)),
            *(limit for unit in units for limit in releases.written_out(project.tree, unit)),
            *leftovers(project, resolved),
        ),
    )


@contextmanager
def about(unit: Unit) -> Iterator[None]:
    try:
        yield
    except PilotageError as error:
        raise FluxError(f"Cannot export {unit}: {error}") from None


def _for_each(units: list[Unit], work: Callable[[Unit], T], pace: Pace) -> list[T]:
    if pace is None:
        with ThreadPoolExecutor(PARALLEL_BUILDS) as pool:
            return list(pool.map(work, units))
    results = []
    for unit in units:
        pace()
        results.append(work(unit))
    return results


def _prepared(
    project: Project, resolved: ResolvedCluster, units: list[Unit], cache: BuildCache, pace: Pace
) -> ResolvedCluster:
    by_name = {each.name: each for each in resolved.instances}
    done = _for_each(units, lambda unit: prepared(project.tree, by_name[unit.instance], unit.spec, cache), pace)
    specs = {(unit.instance, spec.name): spec for unit, spec in zip(units, done, strict=True)}
    instances = []
    for each in resolved.instances:
        own = tuple(specs.get((each.name, spec.name), spec) for spec in each.kustomizations)
        instances.append(each.model_copy(update={"kustomizations": own}))
    return resolved.model_copy(update={"instances": tuple(instances)})


def _render(project: Project, resolved: ResolvedCluster, units: list[Unit], renderer: Renderer) -> Rendered:
    """Charts are left for Flux to render, and injections are not exported."""
    exported = {unit.instance for unit in units}
    instances = [
        each.model_copy(
            update={"injections": (), "kustomizations": tuple(spec for spec in each.kustomizations if not spec.chart)}
        )
        for each in resolved.instances
        if each.name in exported
    ]
    results = [renderer.render(each) for each in instances]
    kinds = Kinds(manifest for each in results for manifest in each.manifests)
    rendered: Rendered = {}
    for instance in results:
        for each in instance.kustomizations:
            ref = KustomizationRef(instance=instance.spec.name, kustomization=each.spec.name)
            rendered[ref] = [kinds.settled(obj).manifest for obj in each.objects]
            for manifest in rendered[ref]:
                place(manifest, each.spec.namespace, kinds)
    for unit in units:
        if unit.spec.chart:
            with about(unit):
                rendered[unit.ref] = releases.settled(project.tree, unit)
    return rendered


def _mark_kept(units: list[Unit], rendered: Rendered) -> None:
    """A Namespace is marked too when it holds something that is kept, as deleting it would delete that."""
    plain = [unit for unit in units if not unit.spec.chart]
    kept = [each for unit in plain for each in rendered[unit.ref] if each["kind"] in unit.spec.keep_kinds]
    holding = {each["metadata"].get("namespace") for each in kept}
    holding |= {unit.spec.namespace for unit in units if unit.spec.chart and unit.spec.keep_kinds}
    namespaces = (each for objects in rendered.values() for each in objects if group_kind(each) == NAMESPACE)
    for each in [*kept, *(each for each in namespaces if each["metadata"]["name"] in holding)]:
        each["metadata"].setdefault("labels", {})[PRUNE] = "disabled"


def _implied_namespaces(units: list[Unit], rendered: Rendered, flux_namespace: str) -> Iterator[Manifest]:
    """Several Kustomizations may share one, so it belongs to none, and is never pruned."""
    objects = (each for own in rendered.values() for each in own)
    present = {*SYSTEM_NAMESPACES, flux_namespace}
    present |= {each["metadata"]["name"] for each in objects if group_kind(each) == NAMESPACE}
    for name in sorted({str(unit.spec.namespace) for unit in units if unit.spec.create_namespace} - present):
        manifest = namespace_manifest(name)
        manifest["metadata"]["labels"] = {PRUNE: "disabled"}
        yield manifest


def _duplicates(rendered: Rendered) -> Iterator[Limit]:
    try:
        refuse_duplicates((str(ref), each) for ref, objects in rendered.items() for each in objects)
    except RenderError as error:
        yield Limit("difference", "", f"{error} Flux would take it from one to the other without end.")


def _pull_secret(source: Manifest | None) -> Iterator[NeededSecret]:
    if name := dig(source, "spec", "secretRef", "name"):
        key = Key(".dockerconfigjson", "the registry's credentials, as `flux create secret oci` writes them")
        yield NeededSecret(dig(source, "metadata", "namespace"), name, (key,))
