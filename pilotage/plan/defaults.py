"""Changes in which a variable's default stands in for a secret that its store does not have."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from pilotage.objects import Manifest
from pilotage.plan.model import Change, Request
from pilotage.render.unsealing import fingerprint_of, references_in
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.references import Reference
from pilotage.secrets.sealing import SEAL, is_pinned

CONFIRMATION = "Replace values from a secret store with their defaults"


def flag_defaults(keys: Keyring, request: Request, changes: Iterable[Change], defaulted: Collection[Reference]) -> None:
    """Warn of each. One that takes the place of a stored value needs confirming, so automation never applies it."""
    if not defaulted:
        return
    stored = _stored_values(keys, request)
    for change in changes:
        for name, reference, fingerprint in _pinned(change.intent.manifest):
            if reference in defaulted and _is_default(keys, reference, fingerprint):
                change.warnings += (
                    f"The store has no {name}, so its default stands in. Add it there, unless that is meant.",
                )
                if stored[(change.previous_owner or change.owner).instance, name] - {fingerprint}:
                    change.confirmation, change.is_routine = change.confirmation or CONFIRMATION, False


def _stored_values(keys: Keyring, request: Request) -> defaultdict[tuple[str, str], set[str]]:
    """Return the fingerprints of what the cluster got from stores, by instance and name, as an address may change."""
    stored = defaultdict(set)
    for key in request.sealed.keys() & request.inventory.keys():
        for manifest in request.sealed[key]:
            for name, reference, fingerprint in _pinned(manifest):
                if not _is_default(keys, reference, fingerprint):
                    stored[request.inventory[key].owner.instance, name].add(fingerprint)
    return stored


def _pinned(manifest: Manifest) -> Iterator[tuple[str, Reference, str]]:
    if is_pinned(manifest):
        for name, reference in references_in(manifest):
            yield name, reference, manifest[SEAL]["read"][reference.id]


def _is_default(keys: Keyring, reference: Reference, fingerprint: str) -> bool:
    return reference.default is not None and fingerprint == fingerprint_of(keys, reference.default.encode())
