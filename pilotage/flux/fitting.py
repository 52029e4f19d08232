"""Finding the fields with which a Flux Kustomization gives the objects that Pilotage renders.

The two differ in namespaces, in the types of substituted values, in what counts as a variable, and more. No rule for
each is kept here. The kustomization is built as Flux would build it, each field that would come out otherwise gets a
patch, and a second build shows whether the patches held. They cannot where kustomize acts after them, as with `images`
or a generator's hash. The Kustomization then points to the finished build, after which nothing acts.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from pilotage.flux.builds import Build
from pilotage.flux.contents import finished_build, own_files
from pilotage.flux.corrections import Operation, operations, patch_text
from pilotage.flux.literals import literals_of, patches_secret
from pilotage.flux.model import PRUNE, FluxError, Key
from pilotage.flux.patches import literally, marking, scheduling_patches
from pilotage.flux.release_values import as_written, quotes_values
from pilotage.flux.secrets import NAME_HASH
from pilotage.flux.units import Unit
from pilotage.flux.variables import AsIs, Variables, plain_values
from pilotage.flux.wanted import wanted_form
from pilotage.objects import SECRET, Manifest, ObjectKey, dig, group_kind
from pilotage.project.mounts import source_of
from pilotage.project.schema.overlays import Patch, PatchTarget
from pilotage.render.cache import BuildCache
from pilotage.render.folders import join
from pilotage.render.result import RenderError
from pilotage.sources.tree import Tree

# A Kustomization is one object in etcd, and `kubectl apply` keeps a copy of it in an annotation of at most 256 KiB.
MAX_PATCH_CHARACTERS = 64_000

_NAMESPACE = "/metadata/namespace"


class Fit(NamedTuple):
    """`values` is empty if nothing is substituted. `differences` are the fields that no patch could put right."""

    build: Build
    values: dict[str, str]
    built: list[Manifest]
    wanted: list[Manifest]
    keys: dict[str, Key]
    differences: list[str]


@dataclass(frozen=True)
class Fitting:
    """`rendered` is in the order of the build. `common` is the metadata that Flux adds last, and so needs no patch."""

    tree: Tree
    unit: Unit
    rendered: list[Manifest]
    common: dict[str, dict[str, str]]
    cache: BuildCache

    def in_artifact(self) -> Fit:
        finished = finished_build(self.tree, self.unit, self.cache)
        if own_files(self.tree, self.unit.spec, finished, self.cache) is not None:
            for fit in self._from_own_files():
                size = sum(len(each.patch) for each in fit.build.patches)
                if not fit.differences and size <= MAX_PATCH_CHARACTERS:
                    return fit
        build, built = self._prepared(Build(Tree(finished.files), finished.folder))
        lifted = [list(_lifted(each)) for each in finished.objects]
        values = plain_values(self.unit.spec)
        return self._corrected(build, built, values, lifted)._replace(keys=finished.keys)

    def in_git(self) -> Fit:
        """Flux reads the repository as it is, so there is no finished build to fall back on."""
        spec, way_out = self.unit.spec, "Give the cluster an `oci`, and publish an artifact."
        if spec.chart or source_of(spec.path):
            what = "is a chart, whose HelmRelease" if spec.chart else "comes from a template source, which"
            raise FluxError(f"it {what} is not in the git repository that Flux reads. {way_out}")
        if patches_secret(self.tree, spec, self.cache):
            raise FluxError(f"its `patches` may hold a Secret's values, and would be in the export. {way_out}")
        return min(self._from_own_files(), key=lambda fit: len(fit.differences))

    def _prepared(self, build: Build) -> tuple[Build, list[Manifest]]:
        """Add preservation and scheduling, and return what that gives.

        The label is set here, since any such patch makes kustomize several times slower. The last build checks it.
        """
        spec = self.unit.spec
        kinds = () if spec.chart else spec.keep_kinds
        scheduling = [] if spec.chart else list(scheduling_patches(spec.scheduling, self.rendered))
        built = build.patched(scheduling).run(self.cache)
        for each in built:
            if each["kind"] in kinds:
                each["metadata"]["labels"] = (each["metadata"].get("labels") or {}) | {PRUNE: "disabled"}
        return build.patched([*marking(kinds, {"labels": {PRUNE: "disabled"}}), *scheduling]), built

    def _from_own_files(self) -> Iterator[Fit]:
        spec = self.unit.spec
        build, built = self._prepared(Build.of(self.tree, spec))
        values = {} if spec.substitute == "none" else plain_values(spec)
        literals = [list(literals_of(each, spec)) for each in built]
        lacking = sum(map(bool, _namespaces(self.rendered))) > sum(map(bool, _namespaces(built)))
        can_target = lacking and set(_namespaces(self.rendered)) <= {"", spec.namespace}
        misread = [text for pair in zip(built, literals, strict=True) for text in _misread(*pair, Variables(values))]
        for each in [replace(build, target_namespace=spec.namespace), build] if can_target else [build]:
            fit = self._corrected(each, built, values, literals)
            yield fit._replace(differences=fit.differences + misread)

    def _corrected(
        self, build: Build, built: list[Manifest], values: dict[str, str], untouched: list[list[tuple[str, str]]]
    ) -> Fit:
        variables = Variables(values)
        if len(built) != len(self.rendered):
            return Fit(build, values, built, [], {}, ["the number of objects"])
        triples = zip(self.rendered, built, untouched, strict=True)
        wanted = [wanted_form(rendered, one, variables, entries) for rendered, one, entries in triples]
        if self.unit.spec.chart:
            wanted = [as_written(other, one, values) for one, other in zip(built, wanted, strict=True)]
        names, patches = Counter((each["kind"], each["metadata"]["name"]) for each in built), []
        own = build.input().kustomizations[join(build.path, "kustomization.yaml")]
        for one, other in zip(built, wanted, strict=True):
            needed = self._operations(one, other, variables)
            if self.unit.spec.chart:
                needed = [each for each in needed if not quotes_values(each, one, values)]
            if needed := [each for each in needed if not (build.target_namespace and each["path"] == _NAMESPACE)]:
                target = _target(one, own, is_alone=names[one["kind"], one["metadata"]["name"]] == 1)
                patches.append(Patch(patch=patch_text(needed, one), target=target))
        try:
            result = build.patched(patches).run(self.cache)
            build = build.patched(patches)
        except RenderError:
            result = build.run(self.cache)
        return Fit(build, values, built, wanted, {}, list(self._differences(result, wanted, variables)))

    def _operations(self, built: Manifest, wanted: Manifest, variables: Variables) -> list[Operation]:
        metadata = dict(wanted["metadata"])
        for field, common in self.common.items():
            present = dig(built, "metadata", field) or {}
            entries = {key: text for key, text in metadata.pop(field, {}).items() if key not in common}
            entries |= {key: AsIs(present[key]) for key in common if key in present}
            if entries:
                metadata[field] = entries
        for field in ("labels", "annotations"):
            if not metadata.get(field):
                metadata.pop(field, None)
        return operations(built, wanted | {"metadata": metadata}, variables)

    def _differences(self, result: list[Manifest], wanted: list[Manifest], variables: Variables) -> Iterator[str]:
        found = {_identity(each, variables.on(each)): each for each in result}
        for each in wanted:
            if (one := found.get(_identity(each, Variables({})))) is None:
                yield f"the name or namespace of {ObjectKey.of(each)}"
            else:
                paths = dict.fromkeys(operation["path"] for operation in self._operations(one, each, variables))
                yield from (f"{path} of {ObjectKey.of(each)}" for path in paths)


def _namespaces(objects: list[Manifest]) -> list[str]:
    return [each["metadata"].get("namespace") or "" for each in objects]


def _lifted(manifest: Manifest) -> Iterator[tuple[str, str]]:
    if group_kind(manifest) == SECRET:
        yield from (("data", key) for key, text in manifest.get("data", {}).items() if isinstance(text, AsIs))


def _misread(built: Manifest, literals: list[tuple[str, str]], variables: Variables) -> Iterator[str]:
    """A patch would put a Secret's literal into the export, so one that Flux may misread is only named."""
    for field, key in literals:
        if not variables.on(built).gives(built[field][key], built[field][key]):
            yield f"possibly /{field}/{key} of {ObjectKey.of(built)}"


def _identity(manifest: Manifest, variables: Variables) -> tuple[str, ...]:
    texts = (*group_kind(manifest), manifest["metadata"].get("namespace") or "", manifest["metadata"]["name"])
    return tuple(str(variables.result(each)) for each in texts)


def _target(built: Manifest, kustomization: Manifest, *, is_alone: bool) -> PatchTarget:
    """Patches come before the kustomization's own prefix and suffix, and before a generator's hash."""
    name = built["metadata"]["name"]
    unhashed = NAME_HASH.sub("", name) if built["kind"] in ("ConfigMap", "Secret") else name
    prefix, suffix = (str(kustomization.get(field, "")) for field in ("namePrefix", "nameSuffix"))
    names = "|".join(map(literally, dict.fromkeys([name, unhashed.removeprefix(prefix).removesuffix(suffix)])))
    if is_alone:
        return PatchTarget(kind=literally(built["kind"]), name=names)
    namespace = built["metadata"].get("namespace")
    group = literally(group_kind(built)[0]) or None
    return PatchTarget(group=group, kind=built["kind"], name=names, namespace=literally(namespace or "default"))
