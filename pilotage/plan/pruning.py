"""What becomes of the objects in the inventory that nothing wants any more."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from pilotage.kube import diff, fields, managers, ownership
from pilotage.kube.client import KubeClient
from pilotage.kube.discovery import Resource
from pilotage.kube.intent import Action, Intent
from pilotage.kube.ownership import Installation
from pilotage.kube.scaling import REPLICAS
from pilotage.objects import CRD, NAMESPACE, Manifest, ObjectKey, dig
from pilotage.plan.changes import HOLDS_DATA
from pilotage.plan.desired import Desired
from pilotage.plan.model import Change, Owned, Request
from pilotage.project.merging import STATEFUL_KINDS

_CLAIMS = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims", namespaced=True)
_SYSTEM_NAMESPACES = {"default", "kube-system", "kube-public", "kube-node-lease"}
_CONSEQUENCES = {
    "Namespace": "Delete Namespaces, and everything in them, whoever made it",
    "CustomResourceDefinition": "Delete CRDs, and every object of their kinds",
    "PersistentVolumeClaim": "Delete PersistentVolumeClaims, and with them their data",
}

# What takes objects with it when it goes: a namespace, or the definition of a group and kind.
_Container = str | tuple[str, str]


@dataclass(frozen=True)
class Pruner:
    client: KubeClient
    installation: Installation
    request: Request
    desired: Desired
    live: Mapping[ObjectKey, Manifest]

    def changes(self, unwanted: Collection[Owned]) -> list[Change]:
        """Return a delete or a keep for each of these objects, all of which exist."""
        reasons = {owned.key: self._reason_to_keep(owned) for owned in unwanted}
        going = {key for key, reason in reasons.items() if not reason}
        staying = _by_container((self.request.inventory.keys() | self.desired.objects.keys()) - going)
        deploying = {owner.instance for wanted in self.desired.objects.values() for owner in wanted.owners}
        changes = []
        for owned in unwanted:
            if reason := reasons[owned.key] or self._held_content(owned, staying):
                changes.append(self._keep(owned, reason))
            else:
                changes.append(self._delete(owned, empties=owned.owner.instance not in deploying))
        return changes

    def _reason_to_keep(self, owned: Owned) -> str:
        live = self.live[owned.key]
        spec = self.request.last_spec(owned.owner)
        if owned.owner.instance in self.request.released:
            return "its instance is released"
        if not self.installation.owns(live, owned.uid):
            return "someone else has made it or taken it over"
        if mark := ownership.protection(live):
            return f"it is marked `{mark}`"
        if spec and not spec.prune:
            return f"{owned.owner} has `prune: false`"
        if owned.key.kind in self._kept_kinds(owned):
            return f"{owned.owner} preserves each {owned.key.kind}"
        if owned.key.group_kind == NAMESPACE and owned.key.name in _SYSTEM_NAMESPACES:
            return "the cluster needs it"
        return ""

    def _kept_kinds(self, owned: Owned) -> Collection[str]:
        """Preservation is for a kustomization that is removed or disabled, not for an object dropped from one."""
        declared = self.request.declared_spec(owned.owner)
        if declared and declared.enabled:
            return ()
        spec = self.request.last_spec(owned.owner)
        return spec.keep_kinds if spec else STATEFUL_KINDS

    def _held_content(self, owned: Owned, staying: Mapping[_Container, list[ObjectKey]]) -> str:
        """Deleting a Namespace or a CRD would take with it objects that are meant to stay."""
        key, spec = owned.key, self.live[owned.key].get("spec")
        held: list[ObjectKey] = []
        if key.group_kind == CRD:
            held = staying.get((dig(spec, "group"), dig(spec, "names", "kind")), [])
        elif key.group_kind == NAMESPACE:
            held = staying.get(key.name, [])
            if not held and _CLAIMS.kind in self._kept_kinds(owned):
                # A StatefulSet's claims are made by its controller, so no inventory lists them.
                held = [ObjectKey.of(claim) for claim in self.client.list(_CLAIMS, key.name)]
        return f"deleting it would delete {min(held)}, which stays" if held else ""

    def _keep(self, owned: Owned, reason: str) -> Change:
        uid = self.live[owned.key]["metadata"]["uid"]
        intent = Intent(action=Action.KEEP, key=owned.key, api_version=owned.api_version, uid=uid)
        return Change(intent, owned.owner, notes=[f"It stays in the cluster, no longer managed, because {reason}."])

    def _delete(self, owned: Owned, *, empties: bool) -> Change:
        live = self.live[owned.key]
        bound = fields.without(managers.our_fields(live), REPLICAS)
        intent = Intent(
            action=Action.DELETE,
            key=owned.key,
            api_version=owned.api_version,
            uid=live["metadata"]["uid"],
            fields=bound,
            fingerprint=self.installation.fingerprint(live, bound),
        )
        change = Change(
            intent, owned.owner, *diff.shown(ownership.unmarked(fields.part(live, managers.our_fields(live))), None)
        )
        if owned.key.group_kind in HOLDS_DATA:
            change.confirmation = _CONSEQUENCES[owned.key.kind]
        elif empties:
            change.confirmation = f"Take the instance {owned.owner.instance} off the cluster"
        return change


def _by_container(keys: Iterable[ObjectKey]) -> dict[_Container, list[ObjectKey]]:
    contents: dict[_Container, list[ObjectKey]] = defaultdict(list)
    for key in keys:
        contents[key.namespace].append(key)
        contents[key.group_kind].append(key)
    return contents
