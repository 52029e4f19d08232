"""Which instances a plan covers: those selected, less those that cannot be planned and whatever needs them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pilotage.kube.ownership import is_ignored
from pilotage.objects import CRD, NAMESPACE, Manifest, ObjectKey
from pilotage.plan.desired import Desired, Wanted
from pilotage.plan.model import Owned, Request
from pilotage.plan.survey import Sighting
from pilotage.project.own_instances import NODES
from pilotage.project.resolved import KustomizationRef


class Skip(NamedTuple):
    cause: str
    may_pass: bool = False
    """Whether the cause lies in the cluster of this moment, so that the same inputs may plan later."""


class Scope:
    def __init__(self, request: Request, desired: Desired) -> None:
        self._request, self._desired = request, desired
        self.skipped: dict[str, Skip] = {}
        for name, cause in {**desired.clashes, **request.unrendered}.items():
            self.skip([name], cause, may_pass=name in request.may_render_later)
        self._skip_takers_from_unrendered()
        self.spread({})

    def sealed_before(self, key: ObjectKey) -> Iterable[Manifest]:
        return self._request.sealed.get(key, ())

    def covers(self, instance: str) -> bool:
        return instance in self._request.selected and instance not in self.skipped

    def inventory(self) -> list[Owned]:
        """Nodes are planned apart, and never pruned."""
        entries = self._request.inventory.values()
        return [owned for owned in entries if self.covers(owned.owner.instance) and owned.owner.instance != NODES]

    def owner(self, wanted: Wanted) -> KustomizationRef | None:
        """Return who wants an object in this plan."""
        return next((owner for owner in self._managers(wanted) if self.covers(owner.instance)), None)

    def heir(self, key: ObjectKey) -> KustomizationRef | None:
        """Return who wants an object, in this plan or not."""
        wanted = self._desired.objects.get(key)
        return next(iter(self._managers(wanted)), None) if wanted else None

    def skip(self, instances: Iterable[str], cause: str, *, may_pass: bool = False) -> None:
        self.skipped |= {name: Skip(cause, may_pass) for name in instances if self.covers(name)}

    def spread(self, sightings: Mapping[ObjectKey, Sighting]) -> None:
        """Skip whatever needs a skipped instance, until nothing more does."""
        count = -1
        while count != (count := len(self.skipped)):
            self._skip_dependents()
            self._skip_the_needed()
            self._skip_the_homeless(sightings)

    def _managers(self, wanted: Wanted) -> list[KustomizationRef]:
        if is_ignored(wanted.manifest):
            return []
        return [owner for owner in wanted.owners if owner.instance not in self._request.released]

    def _skip_takers_from_unrendered(self) -> None:
        """An instance that does not render may still want its objects, so no other may take them."""
        for key, wanted in self._desired.objects.items() if self._request.unrendered else ():
            holder = owned.owner.instance if (owned := self._request.inventory.get(key)) else ""
            if holder in self._request.unrendered and key.group_kind != NAMESPACE:
                cause = f"{key} belongs to {holder}, which cannot be rendered. Fix that first."
                self.skip((owner.instance for owner in wanted.owners), cause)

    def _skip_dependents(self) -> None:
        request = self._request
        for name, instance in request.rendered.items():
            for other in (ref.instance for each in instance.kustomizations for ref in each.spec.depends_on):
                if other in self.skipped:
                    self.skip([name], f"It depends on {other}, which could not be planned.")
                elif not any(other in each for each in (request.selected, request.applied, request.released)):
                    self.skip([name], f"It depends on {other}, which has never been applied. Plan them together.")

    def _skip_the_needed(self) -> None:
        """A kustomization that has left the project stays for as long as what runs on unchanged depends on it."""
        request = self._request
        needed_by = {
            ref: name
            for name, spec in request.applied.items()
            if not self.covers(name) and name not in request.released
            for each in spec.kustomizations
            for ref in each.depends_on
            if not request.declared_spec(ref) and ref.instance not in request.released
        }
        for owned in self.inventory() if needed_by else ():
            if (other := needed_by.get(owned.owner)) and not self.heir(owned.key):
                cause = f"{other} still depends on it, and is not in this plan. Plan them together."
                self.skip(
                    [owned.owner.instance], cause, may_pass=other in self.skipped and self.skipped[other].may_pass
                )

    def _skip_the_homeless(self, sightings: Mapping[ObjectKey, Sighting]) -> None:
        """Skip whatever needs a new Namespace or CRD from an instance that is itself skipped."""
        lost = {
            key
            for key, sighting in sightings.items()
            if key.group_kind in (NAMESPACE, CRD) and sighting.live is None and not self.owner(sighting.wanted)
        }
        for key, sighting in sightings.items() if lost else ():
            crd = self._desired.crds.get(key.group_kind)
            for needed in lost & {ObjectKey(*NAMESPACE, "", key.namespace), ObjectKey.of(crd) if crd else None}:
                cause = f"{key} needs {needed} from {sightings[needed].wanted.owners[0]}, which could not be planned."
                self.skip((owner.instance for owner in sighting.wanted.owners), cause)
