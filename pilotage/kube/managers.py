"""Who set which fields of a live object, and taking fields over from the tool that deployed it before."""

from collections.abc import Callable

from pilotage.kube import fields
from pilotage.kube.client import FIELD_MANAGER
from pilotage.kube.errors import ApiError
from pilotage.kube.fields import FieldSet
from pilotage.objects import Manifest

# Their fields become ours on adoption, so that what the manifest no longer has is removed. Controllers' never do.
DEPLOYERS = frozenset(
    {
        "argocd-application-controller",
        "argocd-controller",
        "before-first-apply",
        "helm",
        "helm-controller",
        "kubectl",
        "kubectl-client-side-apply",
        "kubectl-create",
        "kubectl-last-applied",
        "kustomize-controller",
    }
)


def our_fields(live: Manifest) -> FieldSet:
    return _fields(live, _is_ours)


def all_fields(live: Manifest) -> FieldSet:
    """Return what anyone has set, status aside."""
    return _fields(live, lambda entry: True)


def other_managers(live: Manifest) -> dict[str, FieldSet]:
    names = dict.fromkeys(entry["manager"] for entry in _entries(live) if not _is_ours(entry))
    return {name: fields.union(e["fieldsV1"] for e in _entries(live) if e["manager"] == name) for name in names}


def left_by_deployers(live: Manifest) -> FieldSet:
    """Return the fields that only an earlier deployer holds, and so go once it is succeeded."""
    return fields.without(_fields(live, _is_deployer), _fields(live, lambda entry: not _is_deployer(entry), True))


def succession(live: Manifest, leave: FieldSet) -> list[Manifest] | None:
    """Return the JSON patch that makes the earlier deployers' fields ours, less `leave`; None if there are none."""
    entries = live["metadata"].get("managedFields") or []
    if not any(map(_is_deployer, entries)):
        return None
    inherited = fields.union((our_fields(live), fields.without(_fields(live, _is_deployer), leave)))
    others = [entry for entry in entries if not _is_deployer(entry) and not _is_ours(entry)]
    return _setting_entries(live, [_applied_by(FIELD_MANAGER, live, inherited), *others])


def bequest(live: Manifest, heir: str, keep: FieldSet) -> list[Manifest] | None:
    """Return the JSON patch that gives our fields, less `keep`, to a tool that applies; None if there are none.

    While they were ours too, its applies could not remove them.
    """
    ours = our_fields(live)
    if not (given := fields.without(ours, keep)):
        return None

    def is_heirs(entry: Manifest) -> bool:
        return entry.get("manager") == heir and entry.get("operation") == "Apply" and not entry.get("subresource")

    shares = {
        heir: fields.union((given, _fields(live, is_heirs))),
        FIELD_MANAGER: keep if fields.overlaps(keep, ours) else {},
    }
    others = [entry for entry in live["metadata"]["managedFields"] if not _is_ours(entry) and not is_heirs(entry)]
    return _setting_entries(live, [*(_applied_by(name, live, own) for name, own in shares.items() if own), *others])


def names_lost_version(error: ApiError) -> bool:
    """Whether an apply failed because some entry is in a version that its CRD no longer has."""
    return "convert CR to an invalid group/version" in error.server_message


def renaming_versions(live: Manifest) -> list[Manifest]:
    """Return the JSON patch that puts every entry in the version that the object was read in."""
    entries = live["metadata"]["managedFields"]
    return _setting_entries(live, [entry | {"apiVersion": live["apiVersion"]} for entry in entries])


def _applied_by(manager: str, live: Manifest, own: FieldSet) -> Manifest:
    return {
        "manager": manager,
        "operation": "Apply",
        "apiVersion": live["apiVersion"],
        "fieldsType": "FieldsV1",
        "fieldsV1": own,
    }


def _setting_entries(live: Manifest, entries: list[Manifest]) -> list[Manifest]:
    return [
        {"op": "replace", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]},
        {"op": "replace", "path": "/metadata/managedFields", "value": entries},
    ]


def _is_ours(entry: Manifest) -> bool:
    return entry.get("manager") == FIELD_MANAGER and entry.get("operation") == "Apply"


def _is_deployer(entry: Manifest) -> bool:
    return entry.get("manager") in DEPLOYERS and not entry.get("subresource")


def _entries(live: Manifest, with_status: bool = False) -> list[Manifest]:
    return [
        entry
        for entry in live["metadata"].get("managedFields") or ()
        if entry.get("manager") and entry.get("fieldsV1") and (with_status or entry.get("subresource") != "status")
    ]


def _fields(live: Manifest, chosen: Callable[[Manifest], bool], with_status: bool = False) -> FieldSet:
    return fields.union(entry["fieldsV1"] for entry in _entries(live, with_status) if chosen(entry))
