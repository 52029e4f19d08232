"""Which workloads a change of configuration reaches: only those that read a key whose value differs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pilotage.kube import restarts
from pilotage.kube.ownership import Installation
from pilotage.kube.restarts import Read
from pilotage.objects import ObjectKey, canonical
from pilotage.plan.model import Owned, Request
from pilotage.plan.survey import Sighting
from pilotage.render.unsealing import Unsealer

# These only tell a value from the one before it, and there is one for every key of every ConfigMap.
FINGERPRINT_LENGTH = 16

_ABSENT = "absent"


@dataclass(frozen=True)
class Configuration:
    """The ConfigMaps and Secrets of a cluster as they will be once the plan is applied."""

    installation: Installation
    request: Request
    sightings: Mapping[ObjectKey, Sighting]
    unsealer: Unsealer
    _known: dict[ObjectKey, Mapping[str, str]] = field(default_factory=dict)

    def of(self, sighting: Sighting) -> dict[str, str]:
        """Return what the inventory keeps for an object, so that an interrupted apply loses no restart."""
        if sighting.key.group_kind in restarts.CONFIG_KINDS:
            return dict(self._fingerprints(sighting.key))
        return {str(read): found for read in sighting.config_read if (found := self._fingerprint(read))}

    def outdated_for(self, sighting: Sighting) -> set[ObjectKey]:
        """Return what a running workload reads that will differ from when its pods were started."""
        if sighting.live is None or not sighting.config_read or sighting.is_left_alone:
            return set()
        known = sighting.owned.config if sighting.owned else {}
        return {
            read.config
            for read in sighting.config_read
            if read in self._changing or ((now := self._fingerprint(read)) and known.get(str(read), now) != now)
        }

    def outside_readers(self) -> list[Owned]:
        """Return the workloads of instances outside the plan that read something which it changes."""
        changing = set(map(str, self._changing))
        return [
            owned
            for owned in (self.request.inventory.values() if changing else ())
            if owned.owner.instance not in self.request.selected and not changing.isdisjoint(owned.config)
        ]

    def left_behind(self) -> list[ObjectKey]:
        """Return the running workloads of custom kinds that read something which changes, and are not restarted."""
        return [
            key
            for key, each in (self.sightings.items() if self._changing else ())
            if each.live and not self._changing.isdisjoint(restarts.config_not_followed_by(each.manifest))
        ]

    @cached_property
    def _changing(self) -> set[Read]:
        changing = set()
        for key, sighting in self.sightings.items():
            if key.group_kind in restarts.CONFIG_KINDS and (comparison := sighting.comparison) and comparison.before:
                before, after = map(restarts.config_data, (comparison.before, self.unsealer.reveal(comparison.after)))
                if names := [name for name in before.keys() | after.keys() if before.get(name) != after.get(name)]:
                    changing |= {Read(key, name) for name in ("", *names)}
        return changing

    def _fingerprint(self, read: Read) -> str:
        """Nothing is known of what is not ours."""
        fingerprints = self._fingerprints(read.config)
        return fingerprints.get(str(read), _ABSENT) if fingerprints else ""

    def _fingerprints(self, key: ObjectKey) -> Mapping[str, str]:
        if key not in self._known:
            if (sighting := self.sightings.get(key)) and not sighting.is_left_alone:
                data = restarts.config_data(self.unsealer.reveal(sighting.manifest))
                self._known[key] = {
                    str(Read(key, name)): self.installation.keys.fingerprint(canonical(value))[:FINGERPRINT_LENGTH]
                    for name, value in {"": data, **data}.items()
                }
            else:
                self._known[key] = owned.config if (owned := self.request.inventory.get(key)) else {}
        return self._known[key]
