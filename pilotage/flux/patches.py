"""Preservation and scheduling as strategic-merge patches."""

import re
from collections.abc import Iterable, Iterator

from pilotage import kyaml
from pilotage.objects import TEMPLATE_PATHS, Manifest, dig, pod_spec
from pilotage.project.schema.overlays import Patch, PatchTarget
from pilotage.project.schema.scheduling import PodScheduling, Scheduling
from pilotage.render.scheduling import schedule

_WORKLOADS = {"Deployment": "apps", "StatefulSet": "apps", "DaemonSet": "apps", "Job": "batch", "CronJob": "batch"}


def literally(name: str) -> str:
    """A target's name and namespace are regular expressions."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name)


def marking(kinds: Iterable[str], marks: Manifest) -> list[Patch]:
    """Return a patch for each kind that adds to the metadata of its objects."""
    metadata = {"name": "preserved-resource", **marks}
    return [
        Patch(patch=kyaml.dump({"apiVersion": "v1", "kind": kind, "metadata": metadata}), target=PatchTarget(kind=kind))
        for kind in map(str, kinds)
    ]


def scheduling_patches(scheduling: Scheduling | None, objects: list[Manifest]) -> Iterator[Patch]:
    """A patch would add any container that it names, so it names only those that its workload has among `objects`."""
    if scheduling is None:
        return
    for kind in _WORKLOADS:
        yield from _patch(kind, None, scheduling, {})
    for name, own in scheduling.workloads.items():
        for kind in [own.kind] if own.kind else _WORKLOADS:
            found = [pod_spec(each) for each in objects if (each["kind"], each["metadata"]["name"]) == (kind, name)]
            yield from _patch(kind, str(name), own, (found[0] or {}) if len(found) == 1 else {})


def _patch(kind: str, name: str | None, settings: PodScheduling, present: Manifest) -> Iterator[Patch]:
    lists = [field for field in ("containers", "initContainers") if isinstance(present.get(field), list)]
    pod: Manifest = {field: [{"name": dig(each, "name")} for each in present[field]] for field in lists}
    patch: Manifest = {"spec": pod}
    for step in reversed(TEMPLATE_PATHS[_WORKLOADS[kind], kind]):
        patch = {step: patch}
    patch |= {"apiVersion": f"{_WORKLOADS[kind]}/v1", "kind": kind, "metadata": {"name": name or "placeholder"}}
    schedule(
        patch, Scheduling.model_construct(**{field: getattr(settings, field) for field in PodScheduling.model_fields})
    )
    for field in lists:
        pod[field] = [each for each in pod[field] if "resources" in each]
        if not pod[field]:
            del pod[field]
    if pod:
        yield Patch(patch=kyaml.dump(patch), target=PatchTarget(kind=kind, name=name and literally(name)))
