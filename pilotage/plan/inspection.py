"""Drift and health: the cluster beside what was last applied to it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from pilotage.kube import scaling
from pilotage.kube.client import KubeClient
from pilotage.kube.compare import Comparison, compare_unvalidated
from pilotage.kube.diff import shown
from pilotage.kube.fields import Difference
from pilotage.kube.health import Health, assess_absent
from pilotage.kube.live import read_live
from pilotage.kube.ownership import Installation
from pilotage.objects import Manifest, ObjectKey
from pilotage.plan.desired import Wanted
from pilotage.plan.gates import Target, health_of
from pilotage.plan.ignoring import IgnoreRule
from pilotage.plan.model import Owned
from pilotage.plan.survey import Sighting, Survey
from pilotage.project.resolved import KustomizationRef
from pilotage.project.schema.template import HealthCheckExpr

WHOLE_OBJECT = "(object)"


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
    expressions: Mapping[KustomizationRef, Collection[HealthCheckExpr]],
    ignore_rules: Collection[IgnoreRule],
) -> dict[ObjectKey, Observation]:
    """Judge each object that has a manifest as last applied. One that is as it was left costs no dry-run."""
    live = read_live(client, {key: each["apiVersion"] for key, each in manifests.items()}, installation.selector)
    autoscaled = scaling.autoscaled(client, manifests.values(), live.values(), inventory)
    present = [
        Wanted(key, manifest, client.discovery.find(manifest["apiVersion"], key.kind), [inventory[key].owner])
        for key, manifest in manifests.items()
        if key in live
    ]
    sightings = Survey(client, installation, inventory, live, autoscaled, ignore_rules).look_at(present)
    health = health_of(
        client,
        ((Target(w.key, w.manifest["apiVersion"]), live[w.key], expressions.get(w.owners[0], ())) for w in present),
    )
    observations = {key: Observation(health[key], _drift(sighting, live[key])) for key, sighting in sightings.items()}
    for key in manifests.keys() - live.keys():
        verdict = assess_absent(manifests[key])
        observations[key] = Observation(verdict, [] if verdict.state == "healthy" else [_whole("missing")])
    return observations


def _drift(sighting: Sighting, live: Manifest) -> list[Difference]:
    if sighting.settled:
        return []
    if sighting.adopts:
        return [_whole("made again, or taken over, by someone else")]
    comparison: Comparison = sighting.comparison or compare_unvalidated(sighting.manifest, live)
    before, after = shown(comparison.before, comparison.after)
    differences = replace(comparison, before=before, after=after or {}).differences(live)
    if not differences and sighting.comparison and comparison.differs:
        return [_whole("changed")]
    return differences


def _whole(state: str) -> Difference:
    return Difference(WHOLE_OBJECT, state, "as applied", "")
