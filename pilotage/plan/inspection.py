"""Drift and health: the cluster beside what was last applied to it."""

import base64
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from pilotage.hooks import is_passing
from pilotage.kube import scaling
from pilotage.kube.client import KubeClient
from pilotage.kube.compare import Comparison, compare_unvalidated
from pilotage.kube.diff import shown
from pilotage.kube.disclosure import Disclosure
from pilotage.kube.fields import Difference
from pilotage.kube.health import Health, assess_absent
from pilotage.kube.live import read_live
from pilotage.kube.ownership import Installation
from pilotage.objects import SECRET, Manifest, ObjectKey, group_kind
from pilotage.plan.desired import Wanted
from pilotage.plan.gates import Target, health_of
from pilotage.plan.ignoring import IgnoreRule
from pilotage.plan.model import Owned
from pilotage.plan.survey import Sighting, Survey
from pilotage.project.resolved import KustomizationRef
from pilotage.project.schema.template import HealthCheckExpr
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.sealing import Veil, filled

WHOLE_OBJECT = "(object)"

# A Secret of any type takes this, as the server asks no more of a value than that it be JSON.
_STAND_IN = base64.b64encode(b'{"pilotage": "the value that was applied"}').decode()


@dataclass(frozen=True)
class Observation:
    """In `drift`, `before` is the live value and `after` the applied one, with secrets masked."""

    health: Health
    drift: list[Difference]


def inspect(
    client: KubeClient,
    installation: Installation,
    inventory: Mapping[ObjectKey, Owned],
    manifests: Mapping[ObjectKey, Manifest],
    sealed: Mapping[ObjectKey, Sequence[Manifest]],
    expressions: Mapping[KustomizationRef, Collection[HealthCheckExpr]],
    ignore_rules: Collection[IgnoreRule],
) -> dict[ObjectKey, Observation]:
    """Judge each object that has a manifest as last applied. One that is as it was left costs no dry-run.

    No secret store is called: a live value is the applied one if it has that one's fingerprint.
    """
    keys = installation.keys
    live = read_live(client, {key: each["apiVersion"] for key, each in manifests.items()}, installation.selector)
    autoscaled = scaling.autoscaled(client, manifests.values(), live.values(), inventory)
    present = [
        Wanted(key, manifest, client.discovery.find(manifest["apiVersion"], key.kind), [inventory[key].owner])
        for key, manifest in manifests.items()
        if key in live
    ]
    with client.revealing(lambda manifest: _recovered(keys, manifest, live[ObjectKey.of(manifest)])):
        sightings = Survey(client, installation, inventory, live, autoscaled, ignore_rules).look_at(present)
    health = health_of(
        Disclosure(client, keys, sealed),
        ((Target(w.key, w.manifest["apiVersion"]), live[w.key], expressions.get(w.owners[0], ())) for w in present),
    )
    observations = {
        key: Observation(health[key], _drift(keys, each, live[key], sealed.get(key, ())))
        for key, each in sightings.items()
    }
    for key in manifests.keys() - live.keys():
        verdict = assess_absent(manifests[key])
        observations[key] = Observation(verdict, [] if verdict.state == "healthy" else [_whole("missing")])
    return observations


def _recovered(keys: Keyring, manifest: Manifest, live: Manifest) -> Manifest:
    """Fill a sealed manifest from the live object. A secret that it has lost gets a stand-in, which will differ."""
    veil = Veil(keys, [manifest])
    stand_ins = dict.fromkeys(veil.fields, _STAND_IN) if group_kind(manifest) == SECRET else {}
    return filled(manifest, stand_ins | veil.found_in(live))


def _drift(keys: Keyring, sighting: Sighting, live: Manifest, sealed: Sequence[Manifest]) -> list[Difference]:
    if sighting.settled or is_passing(sighting.manifest):
        return []
    if sighting.adopts:
        return [_whole("made again, or taken over, by someone else")]
    comparison: Comparison = sighting.comparison or compare_unvalidated(sighting.manifest, live)
    veil = Veil.of(keys, sighting.manifest, *sealed)
    before, after = shown(comparison.before, comparison.after, veil, ("live", "applied"))
    differences = replace(comparison, before=before, after=after or {}).differences(live)
    if not differences and sighting.comparison and comparison.differs:
        return [_whole("changed")]
    return differences


def _whole(state: str) -> Difference:
    return Difference(WHOLE_OBJECT, state, "as applied", "")
