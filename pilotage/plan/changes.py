"""The change that a wanted object needs, and what a reviewer should know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pilotage.kube import diff, fields, ownership, restarts
from pilotage.kube.compare import Comparison, compare_replacement, switches_to_recreate
from pilotage.kube.fields import at, without
from pilotage.kube.health import assess
from pilotage.kube.intent import Action, Intent
from pilotage.kube.ownership import TRACKING_FIELDS, Installation
from pilotage.kube.scaling import REPLICAS
from pilotage.objects import CRD, JOB, NAMESPACE, SECRET, Manifest, ObjectKey, canonical, dig, group_kind, pod_spec
from pilotage.plan.model import Change, Owned, Request
from pilotage.plan.survey import Sighting
from pilotage.project.resolved import KustomizationRef
from pilotage.secrets.masking import LAST_APPLIED
from pilotage.secrets.scrubbing import scrub

# The kinds whose deletion takes data with it, and what whoever deletes one confirms.
HOLDS_DATA = {
    NAMESPACE: "Delete Namespaces, and everything in them, whoever made it",
    CRD: "Delete CRDs, and every object of their kinds",
    ("", "PersistentVolumeClaim"): "Delete PersistentVolumeClaims, and with them their data",
}
FIELDS_NAMED = 5


@dataclass(frozen=True)
class Configuration:
    """The ConfigMaps and Secrets of a cluster as they will be once the plan is applied."""

    installation: Installation
    request: Request
    sightings: Mapping[ObjectKey, Sighting]

    def of(self, sighting: Sighting) -> dict[str, str]:
        """Return what the inventory keeps for an object, so that an interrupted apply loses no restart."""
        keys = {sighting.key} if sighting.key.group_kind in restarts.CONFIG_KINDS else None
        fingerprints = ((str(key), self._fingerprint(key)) for key in keys or sighting.config_read)
        return {name: fingerprint for name, fingerprint in fingerprints if fingerprint}

    def outdated_for(self, sighting: Sighting) -> set[ObjectKey]:
        """Return what a running workload reads that will differ from when its pods were started."""
        if sighting.live is None or not sighting.config_read or sighting.is_left_alone:
            return set()
        known = sighting.owned.config if sighting.owned else {}
        return {
            key
            for key in sighting.config_read
            if key in self._changing or ((now := self._fingerprint(key)) and known.get(str(key), now) != now)
        }

    def outside_readers(self) -> list[Owned]:
        """Return the workloads of instances outside the plan that read something which it changes."""
        changing = set(map(str, self._changing))
        return [
            owned
            for owned in (self.request.inventory.values() if changing else ())
            if owned.owner.instance not in self.request.selected and not changing.isdisjoint(owned.config)
        ]

    @cached_property
    def _changing(self) -> set[ObjectKey]:
        return {
            key
            for key, sighting in self.sightings.items()
            if key.group_kind in restarts.CONFIG_KINDS
            and (comparison := sighting.comparison)
            and comparison.before
            and restarts.config_data(comparison.before) != restarts.config_data(comparison.after)
        }

    def _fingerprint(self, key: ObjectKey) -> str:
        if (sighting := self.sightings.get(key)) and not sighting.is_left_alone:
            return self.installation.keys.fingerprint(canonical(restarts.config_data(sighting.manifest)))
        owned = self.request.inventory.get(key)
        return owned.config.get(str(key), "") if owned else ""


def change_for(sighting: Sighting, owner: KustomizationRef, configuration: Configuration) -> Change | None:
    """Return None for an object that needs nothing. One that needs a restart must come with a comparison."""
    outdated = configuration.outdated_for(sighting)
    previous = sighting.owned.owner if sighting.owned and sighting.owned.owner not in sighting.wanted.owners else None
    asked = sighting.key in configuration.request.restart
    if asked and sighting.live and not restarts.rolls(sighting.manifest):
        sighting = replace(sighting, comparison=compare_replacement(sighting.manifest, sighting.live))
    action = _action(sighting, asked or bool(outdated), moved=previous is not None)
    if action is None:
        return None
    live, installation = sighting.live, configuration.installation
    comparison = sighting.comparison or Comparison(sighting.manifest, sighting.manifest)
    rolls = _changes_pods(action, comparison)
    restart = (asked or bool(outdated)) and action is Action.UPDATE and not rolls
    bound = comparison.fields
    if live and switches_to_recreate(sighting.manifest, live):
        bound = without(bound, at("spec", "strategy"))  # It is written first, and the rest may need a second attempt.
    manifest = sighting.manifest
    if action is Action.REPLACE and sighting.terms.keeps_scale:
        manifest = fields.graft(manifest, live, REPLICAS)
    intent = Intent(
        action=action,
        key=sighting.key,
        api_version=sighting.manifest["apiVersion"],
        manifest=manifest,
        uid=live["metadata"]["uid"] if live else "",
        fields=bound,
        fingerprint=installation.fingerprint(live, bound) if live else "",
        terms=sighting.terms,
        restart_mark=configuration.request.label if restart else "",
        config=configuration.of(sighting),
    )
    change = Change(intent, owner, *_sides(intent, comparison, live), previous_owner=previous, follows=outdated)
    secrets = [manifest] if sighting.key.group_kind == SECRET else []
    change.warnings = tuple(scrub(warning, secrets) for warning in comparison.warnings)
    change.validated, change.restarts = comparison.validated, rolls or restart
    change.notes = _notes(change, sighting, comparison, asked=asked)
    change.confirmation = _confirmation(change, sighting, installation)
    change.is_routine = action is Action.REPLACE and not sighting.adopts and _is_finished_job(live)
    return change


def moved_from(previous_owner: KustomizationRef) -> str:
    return f"It moves here from {previous_owner}."


def _action(sighting: Sighting, must_restart: bool, *, moved: bool) -> Action | None:
    if comparison := sighting.comparison:
        if sighting.live is None:
            return Action.CREATE
        if comparison.replaces:
            return Action.REPLACE
        if sighting.adopts:
            return Action.ADOPT
        if comparison.differs or must_restart:
            return Action.UPDATE
    return Action.MOVE if moved else None


def _changes_pods(action: Action, comparison: Comparison) -> bool:
    if comparison.before is None or pod_spec(comparison.after) is None:
        return False
    if action is Action.REPLACE:
        return True
    before, after = (dig(side, "spec", "template") for side in (comparison.before, comparison.after))
    return restarts.rolls(comparison.after) and bool(before != after)


def _is_finished_job(live: Manifest | None) -> bool:
    return live is not None and group_kind(live) == JOB and assess(live).state in ("healthy", "failed")


def _sides(intent: Intent, comparison: Comparison, live: Manifest | None) -> tuple[Manifest | None, Manifest | None]:
    """Our own label goes on everything, so it is shown only when it is being put back."""
    action, sides = intent.action, (comparison.before, comparison.after)
    if intent.restart_mark and live and comparison.before:
        marked = restarts.with_restart_mark
        sides = marked(comparison.before, live), marked(comparison.after, live, intent.restart_mark)
    if action is Action.MOVE:
        return None, None
    if action is not Action.UPDATE:
        return diff.shown(*(ownership.unmarked(side) if side else None for side in sides))
    return diff.shown(*sides)


def _notes(change: Change, sighting: Sighting, comparison: Comparison, *, asked: bool) -> list[str]:
    notes = []
    if change.previous_owner:
        notes.append(moved_from(change.previous_owner))
    if change.action is Action.REPLACE:
        cause = "To run again" if asked else "A field that cannot be changed differs, so"
        notes.append(f"{cause} it will be deleted and then made anew.")
    if change.action is Action.ADOPT:
        notes.append("It exists already. From now on Pilotage manages it, and deletes it when it leaves the project.")
    if change.follows:
        config = ", ".join(sorted(f"{key.kind} {key.name}" for key in change.follows))
        effect = "so its pods restart" if change.restarts else "but adopting it restarts nothing"
        notes.append(f"It reads {config}, which will have changed, {effect}.")
    if sighting.terms.leaves:
        notes.append("Fields that an ignore rule covers keep their live values.")
    if sighting.terms.keeps_scale and change.action is not Action.MOVE:
        notes.append("An autoscaler sets its replicas, which are left as they are.")
    if sighting.live and change.action in (Action.UPDATE, Action.ADOPT):
        notes += _taken_fields(comparison, sighting.live)
    return notes


def _taken_fields(comparison: Comparison, live: Manifest) -> list[str]:
    by_manager: dict[str, list[str]] = {}
    for difference in comparison.differences(live):
        if difference.manager and LAST_APPLIED not in difference.field:
            by_manager.setdefault(difference.manager, []).append(difference.field)
    return [
        f"This overwrites what {manager} set: {', '.join(names[:FIELDS_NAMED])}"
        + (f" and {len(names) - FIELDS_NAMED} more." if len(names) > FIELDS_NAMED else ".")
        for manager, names in by_manager.items()
    ]


def _confirmation(change: Change, sighting: Sighting, installation: Installation) -> str:
    key = sighting.key
    other = installation.other_owner(sighting.live) if sighting.live and sighting.adopts else ""
    if change.action is Action.REPLACE:
        if key.group_kind in HOLDS_DATA:
            return f"Delete {key} with all that it holds, and make it again"
        if other or ownership.protection(sighting.manifest) or not ownership.may_be_replaced(sighting.manifest):
            return f"Delete each {key.kind}{f' of {other}' if other else ''} that is to be replaced, and make it again"
    if other:
        before, after = (side and ownership.unmarked(side, TRACKING_FIELDS) for side in (change.before, change.after))
        return f"Take objects over from {other}, {'unchanged' if before == after else 'and change them'}"
    return ""
