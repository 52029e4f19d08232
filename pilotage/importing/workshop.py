"""The tree that an import works on, its builds, and the list of what is not carried over."""

import json
import posixpath
import re
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pilotage.errors import PilotageError
from pilotage.importing.documents import listing_file
from pilotage.importing.model import CannotImportError, Omission
from pilotage.importing.survey import Survey
from pilotage.importing.units import Unit
from pilotage.objects import Manifest
from pilotage.project import mounts
from pilotage.project.bases import gather_bases
from pilotage.project.gathering import too_much
from pilotage.project.resolved import ResolvedKustomization
from pilotage.project.schema.overlays import Image, Patch
from pilotage.project.schema.sources import TemplateSource
from pilotage.render import overlay
from pilotage.render.cache import BuildCache, cached_build
from pilotage.render.folders import join, kustomization_file, scan
from pilotage.render.inputs import collect
from pilotage.render.renderer import PARALLEL_BUILDS
from pilotage.render.result import RenderError
from pilotage.sources import limits
from pilotage.sources.bases.names import RemoteBase, is_base
from pilotage.sources.bases.references import Reached, reach
from pilotage.sources.tree import Tree

# Gives the files of another repository, or raises PilotageError with the cause.
Fetch = Callable[[TemplateSource | RemoteBase], Tree]

_SCRATCH = "templates/.import"
_NOT_FETCHED = "Other repositories were not fetched for this import."


class Workshop:
    """`tree` grows by the sources and bases that are fetched, and by `copies`, which become files of the project."""

    def __init__(self, tree: Tree, cache: BuildCache, fetch: Fetch | None) -> None:
        self.tree, self.cache, self._fetch = tree, cache, fetch
        self.survey = Survey(tree)
        self.omissions: set[Omission] = set()
        self.sources: dict[str, TemplateSource] = {}
        self.copies: dict[str, bytes] = {}
        self.explained: set[str] = set()
        """Files that no build reads, and of which enough has been said."""
        self._fetched: dict[str, Tree | str] = {}
        self._seconds_fetching = 0.0

    def note(self, file: str, reason: str, advice: str) -> None:
        self.omissions.add(Omission(file, reason, advice))

    def omit(self, file: str, reason: str, advice: str) -> None:
        """Note what is not carried over."""
        self.omissions.add(Omission(file, reason, advice, left_out=True))

    def leave_out(self, file: str, reason: str, advice: str) -> None:
        self.omit(file, reason, advice)
        self.explained.add(file)

    def fail(self, unit: Unit, error: RenderError) -> None:
        place = error.file or self._file_meant(unit, str(error))
        file = next((each for each in (place, join(place, "kustomization.yaml")) if each in self.tree), unit.file)
        unit.enabled, unit.failure = False, (file, str(error).replace(f"{_SCRATCH}/kustomization.yaml: ", ""))

    def _file_meant(self, unit: Unit, message: str) -> str:
        """What goes wrong after the build names an object, and no file."""
        for file, each in self.survey.holding("kind", sorted(unit.read), self.tree):
            if re.search(rf"{re.escape(each['kind'])} (\S+/)?{re.escape(each['metadata']['name'])}(?![\w-])", message):
                return file
        return unit.file

    def add_copies(self, files: Mapping[str, bytes]) -> None:
        self.copies |= files
        self.tree = self.tree.edited(files)

    def mount(self, source: TemplateSource) -> str:
        """Declare a source and put its files in the tree. Return the cause if they cannot be had."""
        is_new = source.name not in self.sources
        self.sources[source.name] = source
        files = self._get(source)
        if excess := self._excess():
            raise CannotImportError(excess)
        if is_new and isinstance(files, Tree):
            self.tree = mounts.with_sources(self.tree, {source.name: files})
        return files if isinstance(files, str) else ""

    def build(self, units: Iterable[Unit]) -> None:
        """Find what each reads and gives. One that fails is switched off, unless a part of it is not here."""
        units = list(units)
        for unit in units:
            self._gather(unit)
        with ThreadPoolExecutor(PARALLEL_BUILDS) as pool:
            list(pool.map(self._build, units))

    def objects_of(self, unit: Unit, edits: Mapping[str, bytes] | None = None) -> list[Manifest]:
        tree, folder, edits = self.tree, unit.folder, dict(edits or {})
        if unit.listing is not None:
            folder = _SCRATCH
            edits[f"{folder}/kustomization.yaml"] = listing_file(unit, folder)
        spec = ResolvedKustomization.model_construct(  # type: ignore[call-arg]  # Only what decides the build.
            path=folder,
            components=tuple(unit.components),
            patches=tuple(map(Patch.model_validate, unit.patches)),
            images=tuple(map(Image.model_validate, unit.images)),
            force_namespace=unit.force_namespace,
        )
        source = collect(tree.edited(edits) if edits else tree, folder, partial(overlay.amend, spec=spec))
        built = cached_build(source, self.cache).decode()
        if unit.force_namespace:
            built = built.replace(overlay.FORCED_NAMESPACE, unit.namespace or "default")
        objects = [json.loads(line) for line in built.splitlines()]
        for each in objects:
            metadata = each["metadata"]
            if not (isinstance(metadata.get("name"), str) and isinstance(metadata.get("namespace", ""), str)):
                raise RenderError(f"the name or the namespace of a {each['kind']} is not text. Put it in quotes.")
        return objects

    def _build(self, unit: Unit) -> None:
        try:
            unit.objects = self.objects_of(unit)
        except RenderError as error:
            if unit.is_whole:
                self.fail(unit, error)

    def _gather(self, unit: Unit) -> None:
        starts = [*(resources_of(self.tree, unit.folder) if unit.listing is None else unit.listing), *unit.components]
        reached = read_by(self.tree, starts)
        unit.read = reached.files
        if not reached.remote:
            return
        folders = [each for each in starts if each not in self.tree]
        bases = gather_bases(self.tree, folders, self._base)
        self.tree = self.tree.edited({path: bases.tree[path] for path in bases.tree.under(mounts.MOUNTS)})
        if excess := self._excess():
            raise CannotImportError(f"{unit.file}: {excess}", unit.file)
        for name, named in bases.named.items():
            if name in bases.past_limits:
                raise CannotImportError(f"{unit.file} needs {named.base.address}. {bases.unfetched[name]}", unit.file)
            if isinstance(cause := bases.unfetched.get(name) or self._fetched[name], str):
                unit.is_whole = False
                reason = f"The remote base {named.base.address} was not read, so its objects were not checked. {cause}"
                self.note(named.file, reason, "It stays a remote base. Check it with `pilotage validate --build`.")

    def _base(self, base: RemoteBase) -> Tree:
        """An empty stand-in lets the rest be built."""
        if isinstance(files := self._get(base), Tree):
            return files
        if base.kinds[0] == "file":
            return Tree({base.file_name: b""})
        return Tree({posixpath.normpath(f"{base.path}/kustomization.yaml"): b"resources: []\n"})

    def _get(self, source: TemplateSource | RemoteBase) -> Tree | str:
        """The limits are those of the whole project, whichever unit asks."""
        if source.name not in self._fetched:
            self._fetched[source.name] = _NOT_FETCHED
            if self._seconds_fetching > limits.MAX_GATHERING_SECONDS:
                self._fetched[source.name] = f"The others took over {limits.MAX_GATHERING_SECONDS} seconds."
            elif self._fetch and not self._excess():
                started = time.monotonic()
                try:
                    self._fetched[source.name] = self._fetch(source)
                except PilotageError as error:
                    self._fetched[source.name] = str(error)
                self._seconds_fetching += time.monotonic() - started
        return self._fetched[source.name]

    def _excess(self) -> str:
        """Return why a project that needs all that was asked for could not be loaded."""
        advice = "Copy some into the tree, or import it in parts."
        if sum(map(is_base, self._fetched)) > limits.MAX_BASES:
            return f"The tree needs more than the {limits.MAX_BASES} remote bases that a project may have. {advice}"
        for what, are_bases in (("remote bases", True), ("other repositories", False)):
            fetched = (each for name, each in self._fetched.items() if is_base(name) == are_bases)
            if most := too_much(each for each in fetched if isinstance(each, Tree)):
                return f"Together, the {what} come to more than {most}. {advice}"
        return ""


def resources_of(tree: Tree, folder: str) -> list[str]:
    """Return a folder that has a kustomization, and else what a build of it takes in. The build reports any fault."""
    try:
        return [folder] if kustomization_file(tree, folder) else [join(folder, each) for each in scan(tree, folder)]
    except RenderError:
        return [folder]


def read_by(tree: Tree, resources: Iterable[str]) -> Reached:
    resources = list(resources)
    reached = reach(tree, (each for each in resources if each not in tree))
    reached.files.update(each for each in resources if each in tree)
    return reached
