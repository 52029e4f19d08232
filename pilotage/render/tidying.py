"""Takes out of a manifest what says nothing about the wanted state, so that `kubectl get -o yaml` can be pasted in."""

from typing import Any

from pilotage import kyaml
from pilotage.objects import Manifest, dig, group_kind
from pilotage.render.kinds import ANY, METADATA, child_type, model_of
from pilotage.render.result import RenderError
from pilotage.secrets.masking import LAST_APPLIED

_SERVER_METADATA = (
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
)
_SERVER_ANNOTATIONS = (LAST_APPLIED, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation")
_JOB_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name")
_BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller"
_CLAIM_ANNOTATIONS = (_BOUND_BY_CONTROLLER, "pv.kubernetes.io/bind-completed", "volume.kubernetes.io/selected-node")


def tidy(manifest: Manifest) -> Manifest:
    """Change an object that kustomize built, and return it."""
    if not (isinstance(dig(manifest, "metadata"), dict) and _is_text(manifest, "apiVersion", "kind")):
        raise RenderError("a patch leaves an object with no apiVersion, kind or metadata. Correct the patch.")
    metadata = manifest["metadata"]
    exported = bool(metadata.get("uid") or metadata.get("resourceVersion"))
    _remove(metadata, *_SERVER_METADATA)
    _remove(metadata.get("annotations"), *_SERVER_ANNOTATIONS)
    if exported or model_of(manifest) != ANY:
        _remove(manifest, "status")
    if exported:
        _remove_assigned(manifest)
    drop_nulls(manifest)
    for field in ("annotations", "labels"):
        if metadata.get(field) == {}:
            del metadata[field]
    return manifest


def _is_text(manifest: Manifest, *fields: str) -> bool:
    return all(isinstance(manifest.get(field), str) for field in fields)


def _remove(mapping: Any, *keys: str) -> None:
    if isinstance(mapping, dict):
        for key in keys:
            mapping.pop(key, None)


def _remove_assigned(manifest: Manifest) -> None:
    """Remove what the cluster that it came from gave an object, and another cluster would refuse or act on."""
    metadata, spec = manifest["metadata"], manifest.get("spec")
    _remove(metadata, "ownerReferences", "generateName")
    match group_kind(manifest):
        case ("", "Service") if dig(spec, "clusterIP") != "None":
            _remove(spec, "clusterIP", "clusterIPs")
        case ("batch", "Job") if not dig(spec, "manualSelector"):
            _remove(spec, "selector")
            _remove(metadata.get("labels"), *_JOB_LABELS)
            _remove(dig(spec, "template", "metadata", "labels"), *_JOB_LABELS)
        case ("", "PersistentVolumeClaim"):
            if dig(metadata, "annotations", _BOUND_BY_CONTROLLER):
                _remove(spec, "volumeName")
            _remove(metadata.get("annotations"), *_CLAIM_ANNOTATIONS)


def drop_nulls(manifest: Manifest) -> None:
    """Remove each null that is known to mean "not set". In a custom kind one may mean more, as in Helm values."""
    _conform(manifest, model_of(manifest))
    _conform(manifest.get("metadata"), METADATA)


def _conform(node: Any, node_type: str) -> None:
    if isinstance(node, list):
        for item in node:
            _conform(item, child_type(node_type, 0))
    elif isinstance(node, dict):
        for key, value in list(node.items()):
            wanted = child_type(node_type, key)
            if value is None and node_type == "{}string":
                node[key] = ""
            elif value is None and (wanted != ANY or key == "creationTimestamp"):
                del node[key]
            elif wanted == "boolean" and isinstance(value, str) and isinstance(flag := kyaml.plain(value), bool):
                # kubectl reads `readOnly: yes` as true, but kustomize passes it on as text.
                node[key] = flag
            else:
                _conform(value, wanted)
