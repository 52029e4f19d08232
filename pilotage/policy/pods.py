"""The Pod that a workload would make, so that a binding for Pods can be tried before any exists."""

from pilotage.objects import Manifest, pod_template

_OWN_METADATA = ("name", "namespace")


def pod_of(workload: Manifest) -> Manifest | None:
    """It has the workload's name, and shares its parts with the template."""
    if (template := pod_template(workload)) is None:
        return None
    own = {key: value for key, value in workload["metadata"].items() if key in _OWN_METADATA}
    metadata = template.get("metadata")
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": (metadata if isinstance(metadata, dict) else {}) | own,
        "spec": template["spec"],
    }


def put_back(workload: Manifest, pod: Manifest) -> Manifest:
    """Make an edited Pod the workload's template, in place."""
    template = pod_template(workload)
    assert template is not None
    template["spec"] = pod["spec"]
    for field in ("labels", "annotations"):
        if marks := pod["metadata"].get(field):
            template["metadata"] = (template.get("metadata") or {}) | {field: marks}
        elif (template.get("metadata") or {}).get(field):
            del template["metadata"][field]
    return workload
