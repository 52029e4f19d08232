"""What a template or an instance lays over a kustomization's folder, with the meanings that Flux gives these fields."""

from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from pilotage.objects import Manifest, dig
from pilotage.project.resolved import ResolvedKustomization
from pilotage.project.schema.overlays import CommonMetadata
from pilotage.render.folders import relative_to
from pilotage.render.result import RenderError

# A forced namespace is kustomize's to set, as it also follows references, such as a RoleBinding's subjects. It sets
# this stand-in, so that one build serves every instance.
FORCED_NAMESPACE = "pilotage-forced-namespace"


def build_settings(spec: ResolvedKustomization) -> tuple[object, ...]:
    """Return all that decides a build's input. Kustomizations that agree on it share one."""
    return (
        spec.path,
        spec.components,
        spec.patches,
        spec.images,
        tuple(spec.scalar_edits.values()),
        spec.force_namespace,
    )


def amend(kustomization: dict[str, Any], spec: ResolvedKustomization) -> None:
    """Add to the folder's own kustomization. An overlay on top would see names only after `namePrefix`."""
    components = [relative_to(component, spec.path) for component in spec.components]
    replaced = [image.name for image in spec.images]
    for field, additions in (("components", components), ("patches", spec.patches), ("images", spec.images)):
        if additions:
            present = kustomization.get(field, [])
            if not isinstance(present, list):
                raise RenderError(f"the kustomization's `{field}` must be a list. Start each entry with -.", spec.path)
            kept = [entry for entry in present if field != "images" or dig(entry, "name") not in replaced]
            kustomization[field] = kept + [kubernetes_form(addition) for addition in additions]
    if spec.force_namespace:
        kustomization["namespace"] = FORCED_NAMESPACE


def add_common_metadata(manifest: Manifest, common: CommonMetadata) -> None:
    metadata = manifest["metadata"]
    for field, entries in (("labels", common.labels), ("annotations", common.annotations)):
        if entries and isinstance(metadata.setdefault(field, {}), dict):
            metadata[field].update(entries)


def kubernetes_form(value: Any) -> Any:
    """Return settings as JSON in camelCase. The keys of a map are the user's, and stay as they are."""
    if isinstance(value, BaseModel):
        return {to_camel(name): kubernetes_form(field) for name, field in value if field is not None}
    if isinstance(value, tuple):
        return [kubernetes_form(item) for item in value]
    if isinstance(value, dict):
        return {str(key): kubernetes_form(item) for key, item in value.items()}
    return str(value) if isinstance(value, str) else value
