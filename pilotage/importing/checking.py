"""Renders the project as it would be written, so that what an import gives is known to be valid."""

from pilotage.importing.model import CannotImportError
from pilotage.importing.removing import remove
from pilotage.importing.units import Clusters, Unit
from pilotage.importing.workshop import Workshop
from pilotage.importing.writing import Written
from pilotage.objects import Manifest, ObjectKey
from pilotage.project import mounts
from pilotage.project.loading import load_project
from pilotage.project.model import Project
from pilotage.project.problems import InvalidProjectError
from pilotage.project.resolving import resolve_cluster
from pilotage.render.kinds import Kinds
from pilotage.render.namespaces import place
from pilotage.render.renderer import Renderer
from pilotage.render.result import RenderError
from pilotage.sources.tree import Tree
from pilotage.wording import listed


def load(shop: Workshop, original: Tree, clusters: Clusters, written: Written) -> Project:
    """A source that was not fetched gets an empty folder wherever it is expected to have one."""
    unread = [unit for units in clusters.values() for unit in units if not unit.is_whole]
    folders = (folder for unit in unread for folder in (unit.folder, *unit.components) if mounts.source_of(folder))
    stand_ins = {f"{folder}/.keep": b"" for folder in folders}
    try:
        return load_project(mounts.with_mounts_of(original.edited(written.files), shop.tree).edited(stand_ins))
    except InvalidProjectError as error:
        first = next(each for each in error.problems if each.severity == "error")
        raise CannotImportError(f"The project would not be valid. {first}", first.file) from None


def check_renders(shop: Workshop, project: Project, clusters: Clusters) -> None:
    """Switch off each instance that does not render, and give each object to one instance only."""
    renderer = Renderer(project.tree, shop.cache)
    for name, units in clusters.items():
        by_name = {unit.name: unit for unit in units if unit.enabled and unit.is_whole}
        instances = [each for each in resolve_cluster(project, name).instances if each.name in by_name]
        renderer.build_ahead(instances)
        rendered: dict[Unit, list[Manifest]] = {}
        for instance in instances:
            try:
                rendered[by_name[instance.name]] = renderer.render(instance).manifests
            except RenderError as error:
                shop.fail(by_name[instance.name], error)
        kinds = Kinds(each for manifests in rendered.values() for each in manifests)
        owners: dict[ObjectKey, tuple[Unit, Manifest]] = {}
        for unit, manifests in rendered.items():
            for manifest in manifests:
                place(manifest, unit.namespace or "default", kinds)
            _yield_repeats(shop, unit, manifests, owners)
            for manifest in manifests if unit.enabled else ():
                owners.setdefault(ObjectKey.of(manifest), (unit, manifest))


def _yield_repeats(
    shop: Workshop, unit: Unit, manifests: list[Manifest], owners: dict[ObjectKey, tuple[Unit, Manifest]]
) -> None:
    """Instances come in the order of their dependencies, so one more on an earlier instance makes no cycle."""
    repeats = {at: ObjectKey.of(each) for at, each in enumerate(manifests) if ObjectKey.of(each) in owners}
    if not repeats:
        return
    others = list(dict.fromkeys(owners[key][0] for key in repeats.values()))
    both = f"{unit.name} gives {listed(map(str, repeats.values()))}, and so does {listed(each.name for each in others)}"
    if not remove(shop, unit, [unit.objects[at] for at in repeats]):
        shop.fail(unit, RenderError(f"{both}. An object can be in only one instance, so remove it from the others."))
        return
    unit.needs += [each for each in others if each not in unit.needs]
    differs = any(owners[key][1] != manifests[at] for at, key in repeats.items())
    shop.note(
        unit.file,
        f"{both}{', with other content' if differs else ''}. An object can be in only one instance, so a patch takes "
        f"it out of {unit.name}, which now depends on the other.",
        "Keep the object in one place, then remove the patch.",
    )
