"""A cluster's `flux.controllers`, as kustomize patches of the Deployments that `flux install` gives."""

import json
from collections.abc import Iterator

from pilotage import kyaml
from pilotage.objects import Manifest
from pilotage.project.schema.flux import Controllers, ControllerSettings

_FLAGS = ("concurrent", "requeue_dependency", "max_retry_delay", "feature_gates", "no_remote_bases")


def controller_patches(controllers: Controllers | None) -> Iterator[Manifest]:
    if controllers is None:
        return
    for field in ("kustomize_controller", "helm_controller", "source_controller"):
        name, settings = field.replace("_", "-"), _merged(controllers, getattr(controllers, field))
        for patch in _patches(name, settings):
            yield {"patch": patch, "target": {"kind": "Deployment", "name": name}}


def _merged(common: ControllerSettings, own: ControllerSettings | None) -> Manifest:
    base = common.model_dump(mode="json", exclude_none=True, include=set(ControllerSettings.model_fields))
    top = own.model_dump(mode="json", exclude_none=True) if own else {}
    return base | top | {"feature_gates": base["feature_gates"] | top.get("feature_gates", {})}


def _patches(name: str, settings: Manifest) -> Iterator[str]:
    arguments = [
        f"--{flag.replace('_', '-')}={_text(settings[flag])}" for flag in _FLAGS if settings.get(flag, {}) != {}
    ]
    if arguments:
        added = [{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": each} for each in arguments]
        yield json.dumps(added, separators=(",", ":"))
    if resources := settings.get("resources"):
        yield _deployment(name, {"containers": [{"name": "manager", "resources": resources}]})
    if settings.get("tmpfs"):
        manager = {"name": "manager", "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}]}
        yield _deployment(
            name, {"volumes": [{"name": "tmp", "emptyDir": {"medium": "Memory"}}], "containers": [manager]}
        )


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{gate}={_text(is_on)}" for gate, is_on in value.items())
    return str(value).lower() if isinstance(value, bool) else str(value)


def _deployment(name: str, pod: Manifest) -> str:
    spec = {"template": {"spec": pod}}
    return kyaml.dump({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
