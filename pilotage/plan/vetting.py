"""Policies in a plan. Manifests are mutated before they are compared, and what would be written is then validated."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from pilotage.kube import diff
from pilotage.kube.client import KubeClient
from pilotage.kube.compare import compare_in_new_namespace
from pilotage.kube.errors import ApiError
from pilotage.kube.intent import Action, Intent
from pilotage.kube.live import read_live
from pilotage.kube.ownership import Installation
from pilotage.objects import Manifest, ObjectKey
from pilotage.plan.desired import Wanted
from pilotage.plan.model import Change, Request
from pilotage.plan.survey import Sighting
from pilotage.policy.child.trial import Subject
from pilotage.policy.findings import API_SERVER, Finding, Remark, weigh
from pilotage.policy.judge import Judge
from pilotage.project.resolved import KustomizationRef
from pilotage.secrets.sealing import Veil

Sealed = Mapping[ObjectKey, Sequence[Manifest]]

WRITING = (Action.CREATE, Action.UPDATE, Action.ADOPT, Action.REPLACE, Action.DELETE)


class Vetting:
    """What installs a policy is not vetted, or a faulty policy could block the plan that mends it."""

    def __init__(self, judge: Judge, installation: Installation, request: Request) -> None:
        self._judge, self._installation, self._request = judge, installation, request
        self._from_mutations: dict[ObjectKey, list[Remark]] = defaultdict(list)
        self._now = datetime.now(UTC)

    def mutate(self, objects: Iterable[Wanted]) -> None:
        chosen = [each for each in objects if self._request.mutates and self._reads(each.key, each.owners)]
        for wanted, judged in zip(chosen, self._judge.mutate([each.manifest for each in chosen]), strict=True):
            if judged.manifest is not wanted.manifest:
                wanted.manifest = self._installation.stamp(judged.manifest)
            self._from_mutations[wanted.key] = judged.remarks

    def blocked(self, sightings: Iterable[Sighting]) -> set[ObjectKey]:
        """Return those of some objects that an enforced policy objects to."""
        subjects = {
            each.key: self._subject(Action.UPDATE, each.manifest, each.live)
            for each in sightings
            if self._reads(each.key, each.wanted.owners)
        }
        return {key for key, own in self._findings(subjects).items() if any(each.effect == "block" for each in own)}

    def judge(
        self, changes: Collection[Change], sightings: Mapping[ObjectKey, Sighting], live: Mapping[ObjectKey, Manifest]
    ) -> None:
        """Give each change its findings. Where the server made a dry run, policies see its result, as at admission."""
        subjects = {}
        for change in changes:
            key, sighting = change.key, sightings.get(change.key)
            if change.action in WRITING and self._reads(key, sighting.wanted.owners if sighting else [change.owner]):
                result = sighting.comparison.result if sighting and sighting.comparison else None
                subjects[key] = self._subject(change.action, change.intent.manifest, live.get(key), result)
        findings = self._findings(subjects)
        for change in changes:
            own = findings.get(change.key, [])
            # A policy that is also installed has the server repeat its words.
            news = (text for text in change.server_warnings if not any(each.message in text for each in own))
            change.findings = [*own, *(Finding(API_SERVER, "warning", text, "warn") for text in news)]

    def _reads(self, key: ObjectKey, owners: Iterable[KustomizationRef]) -> bool:
        return key.group_kind in self._request.policies.kinds and not all(map(self._request.installs_policy, owners))

    def _subject(
        self, action: Action, manifest: Manifest, live: Manifest | None, result: Manifest | None = None
    ) -> Subject:
        return _subject(self._installation, self._request.sealed, action, manifest, live, result)

    def _findings(self, subjects: Mapping[ObjectKey, Subject]) -> dict[ObjectKey, list[Finding]]:
        modes = self._request.policies.modes
        return {
            key: [weigh(each, key, modes, self._now) for each in dict.fromkeys(self._from_mutations[key] + remarks)]
            for key, remarks in zip(subjects, self._judge.validate(list(subjects.values())), strict=True)
        }


def objections(
    client: KubeClient, installation: Installation, judge: Judge, sealed: Sealed, intents: Iterable[Intent]
) -> list[str]:
    """The re-check, for a plan whose policies have changed since it was made: say what an enforced one now refuses."""
    read = [each for each in intents if each.action in WRITING and each.key.group_kind in judge.policies.kinds]
    live = read_live(client, {each.key: each.api_version for each in read}, installation.selector)
    read = [each for each in read if each.action is not Action.DELETE or each.key in live]

    def subject(intent: Intent) -> Subject:
        result = _dry_run(client, intent)
        return _subject(installation, sealed, intent.action, intent.manifest, live.get(intent.key), result)

    writes = [each for each in read if each.action is not Action.DELETE]
    remarks = dict(zip((each.key for each in read), judge.validate(client.map(subject, read)), strict=True))
    for intent, judged in zip(writes, judge.mutate([each.manifest for each in writes]), strict=True):
        remarks[intent.key] += judged.remarks
    now = datetime.now(UTC)
    return [
        f"{key}: the policy {each.policy} now objects ({each.message.rstrip('.')})"
        for key, own in remarks.items()
        for each in own
        if weigh(each, key, judge.policies.modes, now).effect == "block"
    ]


def as_policies_see(obj: Manifest, veil: Veil | None) -> Manifest:
    """Return an object from the cluster as a policy may see it."""
    metadata = {key: value for key, value in obj["metadata"].items() if key != "managedFields"}
    return diff.shown(None, obj | {"metadata": metadata}, veil)[1] or {}


def _dry_run(client: KubeClient, intent: Intent) -> Manifest | None:
    resource = client.discovery.find(intent.api_version, intent.key.kind)
    if resource is None or intent.action in (Action.DELETE, Action.REPLACE):
        return None
    with suppress(ApiError):
        try:
            return client.apply(resource, intent.manifest, dry_run=True).object
        except ApiError as error:
            if error.details.get("kind") == "namespaces":
                return compare_in_new_namespace(client, resource, intent.manifest).result
    return None


def _subject(
    installation: Installation,
    sealed: Sealed,
    action: Action,
    manifest: Manifest,
    live: Manifest | None,
    result: Manifest | None,
) -> Subject:
    veil = Veil.of(installation.keys, manifest, *sealed.get(ObjectKey.of(live or manifest), ()))
    old = live and as_policies_see(live, veil)
    if action is Action.DELETE and old:
        return Subject("DELETE", old, old)
    new = as_policies_see(result, veil) if result else manifest
    return Subject("UPDATE", new, old) if old and action is not Action.REPLACE else Subject("CREATE", new)
