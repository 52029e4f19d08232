"""Running kustomize as Flux would, to see what a Kustomization gives before its variables go in."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from pilotage.objects import Manifest
from pilotage.project.resolved import ResolvedKustomization
from pilotage.project.schema.overlays import Image, Patch
from pilotage.render import kustomize, overlay
from pilotage.render.cache import BuildCache
from pilotage.render.inputs import BuildInput, collect
from pilotage.sources.tree import Tree


def untidied_build(source: BuildInput, cache: BuildCache) -> list[Manifest]:
    """Unlike a render's build, this one is not tidied, since Flux's is not."""
    key = f"flux {kustomize.version()} {source.digest}"
    if (built := cache.get(key)) is None:
        cache.put(key, built := json.dumps(kustomize.build(source)).encode())
    objects: list[Manifest] = json.loads(built)
    return objects


@dataclass(frozen=True)
class Build:
    """The fields of a Kustomization that decide its build. Paths start at the root of the tree."""

    tree: Tree
    path: str
    components: tuple[str, ...] = ()
    patches: tuple[Patch, ...] = ()
    images: tuple[Image, ...] = ()
    target_namespace: str = ""

    @classmethod
    def of(cls, tree: Tree, spec: ResolvedKustomization) -> Self:
        namespace = spec.namespace if spec.force_namespace else ""
        return cls(tree, spec.path, spec.components, spec.patches, spec.images, namespace)

    def patched(self, patches: Iterable[Patch]) -> Self:
        return replace(self, patches=(*self.patches, *patches))

    def input(self) -> BuildInput:
        return collect(self.tree, self.path, self._amend)

    def run(self, cache: BuildCache) -> list[Manifest]:
        return untidied_build(self.input(), cache)

    def _amend(self, kustomization: dict[str, Any]) -> None:
        fields: dict[str, Any] = {"components": self.components, "patches": self.patches, "images": self.images}
        overlay.amend(kustomization, ResolvedKustomization(name="", path=self.path, values={}, **fields))
        if self.target_namespace:
            kustomization["namespace"] = str(self.target_namespace)
