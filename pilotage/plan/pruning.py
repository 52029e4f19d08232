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
from pilotage.objects import CRD, NAMESPACE, NODE, Manifest, ObjectKey, dig, group_kind
from pilotage.plan.changes import HOLDS_DATA
from pilotage.plan.desired import Desired
from pilotage.plan.model import Change, Owned, Request
from pilotage.project.merging import STATEFUL_KINDS
from pilotage.render.namespaces import SYSTEM_NAMESPACES
from pilotage.secrets.sealing import Veil

_CLAIMS = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims", namespaced=True)


class Contents:
    """Objects, by the Namespace and the CRD whose deletion would take each with it."""

    def __init__(self, keys: Iterable[ObjectKey]) -> None:
        self._within: dict[object, list[ObjectKey]] = defaultdict(list)
        for key in keys:
            self._within[key.namespace].append(key)
            self._within[key.group_kind].append(key)

    def of(self, live: Manifest) -> list[ObjectKey]:
        if group_kind(live) == CRD:
            return self._within[dig(live, "spec", "group"), dig(live, "spec", "names", "kind")]
        return self._within[live["metadata"]["name"]] if group_kind(live) == NAMESPACE else []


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
        staying = Contents((self.request.inventory.keys() | self.desired.objects.keys()) - going)
        deploying = {
            owner.instance
            for key, wanted in self.desired.objects.items()
            if key.group_kind != NAMESPACE
            for owner in wanted.owners
        }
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
        if owned.key.group_kind == NODE:
            return "Pilotage never deletes a Node"
        if not self.installation.owns(live, owned.uid):
            return "someone else has made it or taken it over"
        ignored = self.desired.objects.get(owned.key)
        if mark := ownership.protection(live) or (ignored and ownership.protection(ignored.manifest)):
            return f"it is marked `{mark}`"
        if spec and not spec.prune:
            return f"{owned.owner} has `prune: false`"
        if owned.key.kind in self._kept_kinds(owned):
            return f"{owned.owner} preserves each {owned.key.kind}"
        if owned.key.group_kind == NAMESPACE and owned.key.name in SYSTEM_NAMESPACES:
            return "the cluster needs it"
        return ""

    def _kept_kinds(self, owned: Owned) -> Collection[str]:
        """Preservation is for a kustomization that is removed or disabled, not for an object dropped from one."""
        declared = self.request.declared_spec(owned.owner)
        if declared and declared.enabled:
            return ()
        spec = self.request.last_spec(owned.owner)
        return spec.keep_kinds if spec else STATEFUL_KINDS

    def _held_content(self, owned: Owned, staying: Contents) -> str:
        """Deleting a Namespace or a CRD would take with it objects that are meant to stay."""
        held = staying.of(self.live[owned.key])
        if not held and owned.key.group_kind == NAMESPACE and _CLAIMS.kind in self._kept_kinds(owned):
            # A StatefulSet's claims are made by its controller, so no inventory lists them.
            held = [ObjectKey.of(claim) for claim in self.client.list(_CLAIMS, owned.key.name)]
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
        veil = Veil.of(self.installation.keys, *self.request.sealed.get(owned.key, ()))
        ours = ownership.unmarked(fields.part(live, managers.our_fields(live)))
        change = Change(intent, owned.owner, *diff.shown(ours, None, veil))
        if owned.key.group_kind in HOLDS_DATA:
            change.confirmation = HOLDS_DATA[owned.key.group_kind]
        elif empties:
            change.confirmation = f"Take the instance {owned.owner.instance} off the cluster"
        elif unknown := ", ".join(self.request.unrendered):
            change.confirmation = f"Delete objects that may be moving to {unknown}, which cannot be rendered"
        return change
