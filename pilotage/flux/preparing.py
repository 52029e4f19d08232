"""What comes before a render for an export: its builds, and hiding the variables that no page shows."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

from pilotage.errors import PilotageError
from pilotage.flux.builds import untidied_build
from pilotage.flux.literals import FIELDS
from pilotage.flux.releases import written_values
from pilotage.flux.variables import names_in
from pilotage.objects import SECRET, group_kind
from pilotage.project.editing.scalars import with_scalars
from pilotage.project.resolved import ResolvedInstance, ResolvedKustomization
from pilotage.render import overlay
from pilotage.render.cache import BuildCache, cached_build
from pilotage.render.inputs import collect
from pilotage.sources.tree import Tree


def prepared(
    tree: Tree, instance: ResolvedInstance, spec: ResolvedKustomization, cache: BuildCache
) -> ResolvedKustomization:
    """Return it with each variable sensitive that may go into a Secret, and whose value the instance does not show.

    An instance shows one value for each name, though its kustomizations may have different defaults.
    """
    with suppress(PilotageError):  # It is met again, with its instance's name, by the render.
        shown = instance.variables
        used = names_in(_secret_values(tree, spec, cache), spec) & spec.values.keys()
        if unseen := [name for name in used if spec.values[name].shown != shown[name].shown]:
            return instance.model_copy(update={"kustomizations": (spec,)}).with_sensitive(unseen).kustomizations[0]
    return spec


def _secret_values(tree: Tree, spec: ResolvedKustomization, cache: BuildCache) -> Any:
    """One run of kustomize leaves in the cache both the render's build and the one that Flux starts from."""
    if spec.chart:
        return written_values(tree, spec)
    source = collect(with_scalars(tree, spec.scalar_edits.values()), spec.path, partial(overlay.amend, spec=spec))
    objects = map(json.loads, cached_build(source, cache, partial(untidied_build, cache=cache)).splitlines())
    return [each.get(field) for each in objects if group_kind(each) == SECRET for field in FIELDS]
