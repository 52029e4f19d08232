"""Planning one cluster. It only reads and dry-runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pilotage.kube import scaling
from pilotage.kube.client import KubeClient
from pilotage.kube.compare import compare_unvalidated
from pilotage.kube.intent import Action, Intent
from pilotage.kube.live import read_live
from pilotage.kube.ownership import Installation
from pilotage.objects import CRD, NAMESPACE, Manifest, ObjectKey
from pilotage.plan.changes import Configuration, change_for, moved_from
from pilotage.plan.deferring import Deferrals, cause_of_refusal
from pilotage.plan.desired import Wanted, gather
from pilotage.plan.model import Change, Confirmed, Owned, Request
from pilotage.plan.pruning import Pruner
from pilotage.plan.steps import Step, order
from pilotage.plan.survey import Sighting, Survey
from pilotage.project.resolved import KustomizationRef


@dataclass
class Proposal:
    """`confirmed` and `gone` are news for the inventory, true whether or not the plan is applied."""

    steps: list[Step] = field(default_factory=list)
    unchanged: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    confirmed: list[Confirmed] = field(default_factory=list)
    gone: list[Owned] = field(default_factory=list)

    @property
    def changes(self) -> list[Change]:
        return [change for step in self.steps for change in step.changes]


def propose(client: KubeClient, installation: Installation, request: Request) -> Proposal:
    return _Planner(client, installation, request).propose()


class _Planner:
    def __init__(self, client: KubeClient, installation: Installation, request: Request) -> None:
        self.client, self.installation, self.request = client, installation, request
        self.desired = gather(client, installation, request)
        self.result = Proposal()
        self.awaited: dict[ObjectKey, str] = {}

    def propose(self) -> Proposal:
        for name, cause in {**self.desired.clashes, **self.request.unrendered}.items():
            self._skip([name], cause)
        self._skip_takers_from_unrendered()
        self._skip_dependents()
        wanted = [each for each in self.desired.objects.values() if self._owner(each)]
        if self.request.restart:
            wanted = [each for each in wanted if each.key in self.request.restart]
        unwanted = [owned for owned in self._planned_inventory() if not self._heir(owned.key)]
        versions = {each.key: each.manifest["apiVersion"] for each in wanted} | {o.key: o.api_version for o in unwanted}
        live = read_live(self.client, versions, self.installation.selector)
        manifests = (each.manifest for each in self.desired.objects.values())
        ours = versions.keys() & self.request.inventory.keys()
        autoscaled = scaling.autoscaled(self.client, manifests, live.values(), ours)
        request = self.request
        full = request.full or bool(request.restart)
        survey = Survey(self.client, self.installation, request.inventory, live, autoscaled, request.ignore_rules, full)

        sightings = self._acceptable(survey.look_at(wanted))
        changes = self._writes(survey, sightings) + self._handovers()
        changes += self._removals([owned for owned in unwanted if self._is_planned(owned.owner.instance)], live)
        self.result.steps = order(self.request, changes, sightings.values())
        return self.result

    def _acceptable(self, sightings: dict[ObjectKey, Sighting]) -> dict[ObjectKey, Sighting]:
        """Skip each instance with an object that the cluster will not take, and return the objects of the rest."""
        deferrals = Deferrals(self.request, self.desired, dict(sightings))
        for key, sighting in sightings.items():
            instances = [owner.instance for owner in sighting.wanted.owners]
            if sighting.settled:
                continue
            if sighting.live and sighting.live["metadata"].get("deletionTimestamp"):
                self._skip(instances, f"{key} is being deleted. Plan again once it is gone.")
            elif sighting.comparison is None and (awaited := deferrals.awaited_by(sighting)):
                self.awaited[key] = awaited
                sightings[key] = replace(sighting, comparison=compare_unvalidated(sighting.manifest, sighting.live))
            elif sighting.comparison is None:
                self._skip(instances, cause_of_refusal(sighting))
        count = -1
        while count != (count := len(self.result.skipped)):
            self._skip_dependents()
            self._skip_the_homeless(sightings)
        return {key: sighting for key, sighting in sightings.items() if self._owner(sighting.wanted)}

    def _writes(self, survey: Survey, sightings: dict[ObjectKey, Sighting]) -> list[Change]:
        configuration = Configuration(self.installation, self.request, sightings)
        to_restart = [
            each
            for each in sightings.values()
            if each.settled and (configuration.outdated_for(each) or each.key in self.request.restart)
        ]
        compared = sightings | {each.key: each for each in self.client.map(survey.compare, to_restart)}
        changes = []
        for key, sighting in compared.items():
            owner = self._owner(sighting.wanted)
            if owner and (change := change_for(sighting, owner, configuration)):
                if key in self.awaited:
                    change.notes.append(f"The cluster can check it only once {self.awaited[key]} is applied.")
                changes.append(change)
                continue
            self.result.unchanged += 1
            if sighting.is_left_alone and sighting.owned:
                self.result.notices.append(f"{key} is left as it is, because of its Flux annotation.")
            elif sighting.comparison and sighting.live and sighting.owned:
                entry = replace(sighting.owned, config=configuration.of(sighting))
                holds_all = sighting.comparison.holds_all
                confirmed = Confirmed.of(
                    self.installation, entry, sighting.manifest, sighting.live, holds_all=holds_all
                )
                self.result.confirmed.append(confirmed)
        return changes

    def _handovers(self) -> list[Change]:
        """Pass on, with no write, what a planned instance has let go of and one outside the plan wants."""
        changes = []
        for owned in self._planned_inventory():
            heir = self._heir(owned.key)
            if heir and not self._owner(self.desired.objects[owned.key]):
                intent = Intent(action=Action.MOVE, key=owned.key, api_version=owned.api_version)
                changes.append(Change(intent, heir, previous_owner=owned.owner, notes=[moved_from(owned.owner)]))
        return changes

    def _removals(self, unwanted: list[Owned], live: dict[ObjectKey, Manifest]) -> list[Change]:
        # Two API groups can serve one object, which is then wanted under one name and unwanted under the other.
        wanted_uids = {live[key]["metadata"]["uid"] for key in live if self._heir(key)}
        present: list[Owned] = []
        for owned in unwanted:
            exists = owned.key in live and live[owned.key]["metadata"]["uid"] not in wanted_uids
            (present if exists else self.result.gone).append(owned)
        gone = {owned.key for owned in self.result.gone}
        inventory = {key: owned for key, owned in self.request.inventory.items() if key not in gone}
        request = replace(self.request, inventory=inventory)
        return Pruner(self.client, self.installation, request, self.desired, live).changes(present)

    def _is_planned(self, instance: str) -> bool:
        return instance in self.request.selected and instance not in self.result.skipped

    def _owner(self, wanted: Wanted) -> KustomizationRef | None:
        managed = (owner for owner in wanted.owners if owner.instance not in self.request.released)
        return next((owner for owner in managed if self._is_planned(owner.instance)), None)

    def _heir(self, key: ObjectKey) -> KustomizationRef | None:
        """Return who wants an object, in this plan or not."""
        owners = wanted.owners if (wanted := self.desired.objects.get(key)) else ()
        return next((owner for owner in owners if owner.instance not in self.request.released), None)

    def _planned_inventory(self) -> list[Owned]:
        return [owned for owned in self.request.inventory.values() if self._is_planned(owned.owner.instance)]

    def _skip(self, instances: Iterable[str], cause: str) -> None:
        self.result.skipped |= {name: cause for name in instances if self._is_planned(name)}

    def _skip_takers_from_unrendered(self) -> None:
        """An instance that does not render may still want its objects, so no other may take them."""
        for key, wanted in self.desired.objects.items():
            holder = owned.owner.instance if (owned := self.request.inventory.get(key)) else ""
            if holder in self.request.unrendered and key.group_kind != NAMESPACE:
                cause = f"{key} belongs to {holder}, which cannot be rendered. Fix that first."
                self._skip((owner.instance for owner in wanted.owners), cause)

    def _skip_dependents(self) -> None:
        request = self.request
        for name, instance in request.rendered.items():  # Dependencies come first, so one pass is enough.
            for kustomization in instance.kustomizations:
                for other in (ref.instance for ref in kustomization.spec.depends_on):
                    if other in self.result.skipped:
                        self._skip([name], f"It depends on {other}, which could not be planned.")
                    elif not any(other in each for each in (request.selected, request.applied, request.released)):
                        self._skip([name], f"It depends on {other}, which has never been applied. Plan them together.")

    def _skip_the_homeless(self, sightings: dict[ObjectKey, Sighting]) -> None:
        """Skip whatever needs a new Namespace or CRD from an instance that is itself skipped."""
        lost = {
            key
            for key, sighting in sightings.items()
            if key.group_kind in (NAMESPACE, CRD) and sighting.live is None and not self._owner(sighting.wanted)
        }
        for key, sighting in sightings.items() if lost else ():
            crd = self.desired.crds.get(key.group_kind)
            for needed in lost & {ObjectKey(*NAMESPACE, "", key.namespace), ObjectKey.of(crd) if crd else None}:
                cause = f"{key} needs {needed} from {sightings[needed].wanted.owners[0]}, which could not be planned."
                self._skip((owner.instance for owner in sighting.wanted.owners), cause)
