"""Binding a plan to the values that its secrets have at this moment."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from pilotage.kube.ownership import is_left_alone
from pilotage.kube.restarts import Read, pull_secrets, reads_of_pods
from pilotage.objects import SECRET, Manifest, ObjectKey, any_pod_spec
from pilotage.plan.desired import Desired, Wanted
from pilotage.plan.scope import Scope
from pilotage.render.chart_unsealing import Past
from pilotage.render.unsealing import Unsealer, keys_filled_by, references_in, secret_names
from pilotage.secrets.references import Reference, SecretError
from pilotage.secrets.sealing import SEAL, is_pinned, is_sealed
from pilotage.wording import listed


class Pin(NamedTuple):
    """A secret that an instance is planned with."""

    name: str
    reference: Reference
    fingerprint: str
    workloads: frozenset[ObjectKey]
    expires_at: datetime | None


def pin(
    unsealer: Unsealer, scope: Scope, objects: Collection[Wanted], live: Mapping[ObjectKey, Manifest]
) -> dict[tuple[str, Reference], str]:
    """Pin each sealed object, or else skip its instance. One that is not to be written needs no value.

    Return, by instance and reference, the cause wherever the stores gave every value and these would not do.
    """
    unusable: dict[tuple[str, Reference], str] = {}
    sealed = [w for w in objects if is_sealed(w.manifest) and not is_left_alone(w.manifest, live.get(w.key))]
    for wanted in sealed:
        unsealer.learn(wanted.manifest, live.get(wanted.key))
    unsealer.load(wanted.manifest for wanted in sealed)
    pasts = {wanted.key: Past(scope.sealed_before(wanted.key), live.get(wanted.key)) for wanted in sealed}
    for wanted in sealed:
        unsealer.recall(wanted.manifest, pasts[wanted.key])
    for wanted in sealed:
        try:
            pinned = unsealer.pin(wanted.manifest, pasts[wanted.key])
        except SecretError as error:
            instances = [owner.instance for owner in wanted.owners]
            cause = f"{wanted.key}: {str(error).removeprefix(f'{wanted.key}: ')}"
            scope.skip(instances, cause)
            if unsealer.has_read(wanted.manifest):
                unusable |= {(name, each): cause for name in instances for _, each in references_in(wanted.manifest)}
        else:
            wanted.manifest, wanted.warnings = pinned.manifest, (*pinned.warnings, *_exposure(wanted))
    scope.spread({})
    return unusable


def pins_by_instance(unsealer: Unsealer, scope: Scope, desired: Desired) -> dict[str, list[Pin]]:
    pinned = [(w, owner) for w in desired.objects.values() if is_pinned(w.manifest) and (owner := scope.owner(w))]
    readers = _readers(desired) if pinned else {}
    found: dict[str, dict[tuple[str, Reference], Pin]] = defaultdict(dict)
    for wanted, owner in pinned:
        filled = keys_filled_by(wanted.manifest)
        for name, reference in references_in(wanted.manifest):
            workloads = {wanted.key} if any_pod_spec(wanted.manifest) else set()
            workloads.update(*(readers.get(Read(wanted.key, key), ()) for key in ("", *filled[name])))
            if earlier := found[owner.instance].get((name, reference)):
                workloads |= earlier.workloads
            fingerprint, expiry = wanted.manifest[SEAL]["read"][reference.id], unsealer.expiries.get(reference)
            found[owner.instance][name, reference] = Pin(name, reference, fingerprint, frozenset(workloads), expiry)
    return {instance: list(pins.values()) for instance, pins in found.items()}


def _readers(desired: Desired) -> dict[Read, set[ObjectKey]]:
    readers: dict[Read, set[ObjectKey]] = defaultdict(set)
    for key, wanted in desired.objects.items():
        for read in reads_of_pods(wanted.manifest) | pull_secrets(wanted.manifest):
            readers[read].add(key)
    return readers


def _exposure(wanted: Wanted) -> list[str]:
    if wanted.key.group_kind == SECRET or not (names := listed(secret_names(wanted.manifest))):
        return []
    return [
        f"This {wanted.key.kind} is not a Secret, so whoever may read it can see {names}. "
        "Put each secret in a Secret, and refer to that."
    ]
