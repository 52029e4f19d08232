"""How the more particular settings are laid over the more general."""

from typing import Any, TypeVar

from pilotage.project.schema.base import Model
from pilotage.project.schema.cluster import Instance, PreservationOverride
from pilotage.project.schema.overlays import Overlay
from pilotage.project.schema.scheduling import Scheduling
from pilotage.project.schema.template import Preservation

M = TypeVar("M", bound=Model)

STATEFUL_KINDS = ("PersistentVolumeClaim", "Secret", "ConfigMap")


def lay_over(base: M, top: M | None) -> M:
    """Return `base` with the fields that `top` sets replaced."""
    return base.model_copy(update={name: getattr(top, name) for name in top.model_fields_set}) if top else base


def merge_overlay(own: Overlay, override: Overlay) -> Overlay:
    """An instance replaces each of a kustomization's components, patches, images and common metadata whole."""
    replaced = override.model_fields_set & Overlay.known_keys
    return own.model_copy(update={name: getattr(override, name) for name in replaced}) if replaced else own


def merge_instance(base: Instance, top: Instance) -> Instance:
    """Lay an entry over a group's entry for the same instance. Values stay apart, so that each keeps its origin."""
    names = base.kustomizations | top.kustomizations
    overrides = {name: lay_over(base.override(name), top.override(name)) for name in names}
    for name, merged in overrides.items():
        scheduling = _merge(base.override(name).scheduling, top.override(name).scheduling)
        overrides[name] = merged.model_copy(update={"scheduling": scheduling})
    update = {"values": top.values, "scheduling": _merge(base.scheduling, top.scheduling), "kustomizations": overrides}
    return lay_over(base, top).model_copy(update=update)


def keep_kinds(own: Preservation | None, override: PreservationOverride | None) -> tuple[str, ...]:
    """Return the kinds that outlive a kustomization. An override replaces the mode, and inherits an omitted list."""
    own = own or Preservation()
    mode = override.mode if override else own.mode
    if mode != "custom":
        return STATEFUL_KINDS if mode == "stateful" else ()
    if override and override.keep_resources is not None:
        return override.keep_resources
    return own.keep_resources or ()


def merge_scheduling(*levels: Scheduling | None) -> Scheduling | None:
    """Merge from cluster to instance to kustomization. None means that there is nothing to do."""
    merged = None
    for level in levels:
        merged = _merge(merged, level)
    return None if merged is None or merged.disabled else merged


def _merge(base: Any, top: Any) -> Any:
    """Maps and the models that hold them merge by key. Text, lists and `affinity` are replaced whole."""
    if base is None or top is None:
        return base if top is None else top
    if isinstance(top, dict):
        return {**base, **{key: _merge(base.get(key), value) for key, value in top.items()}}
    if isinstance(top, Model):
        changes = {
            name: getattr(top, name) if name == "affinity" else _merge(getattr(base, name), getattr(top, name))
            for name in top.model_fields_set
        }
        return base.model_copy(update=changes)
    return top
