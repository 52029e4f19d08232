"""The Pod that a workload would make, so that a binding for Pods can be tried before any exists."""

from pilotage.objects import TEMPLATE_PATHS, Manifest, dig, group_kind, pod_template


def pod_of(workload: Manifest) -> Manifest:
    """It has the workload's name, and shares its parts with the template."""
    template = dig(workload, *TEMPLATE_PATHS[group_kind(workload)])
    fields = {key: dig(workload, "metadata", key) for key in ("name", "namespace")}
    fields |= {key: dig(template, "metadata", key) for key in ("labels", "annotations")}
    metadata = {key: value for key, value in fields.items() if value}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": dig(template, "spec")}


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
