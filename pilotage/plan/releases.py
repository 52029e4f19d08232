"""Kustomizations that are Helm charts: which of their hooks a plan runs, and what a reviewer should know of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from pilotage.hooks import HELM, RUNS, Event, Hook, hook_of, is_hook, stays, words_of
from pilotage.kube.compare import compare_replacement
from pilotage.kube.health import assess
from pilotage.kube.intent import Action, Intent
from pilotage.kube.ownership import protection
from pilotage.objects import CRD, NAMESPACE, Manifest, ObjectKey, dig, pod_spec
from pilotage.plan.changes import HOLDS_DATA, change_for, keeps_content
from pilotage.plan.configuration import Configuration
from pilotage.plan.desired import Wanted
from pilotage.plan.model import Change, Request, Turn
from pilotage.plan.survey import Sighting, Survey
from pilotage.project.resolved import KustomizationRef


class Releases:
    def __init__(self, request: Request, wanted: Iterable[Wanted], live: Mapping[ObjectKey, Manifest]) -> None:
        self._request, self._live = request, live
        self._standing: dict[KustomizationRef, list[Wanted]] = defaultdict(list)
        for each in wanted:
            if each.key.group_kind not in (CRD, NAMESPACE) and not is_hook(each.manifest):
                self._standing[each.owners[0]].append(each)

    def is_hook(self, wanted: Wanted) -> bool:
        """One that someone asks to run again is a Job like any other. One that stays is repaired like any object."""
        request = self._request
        return is_hook(wanted.manifest) and not request.restart and not (request.puts_back and stays(wanted.manifest))

    def may_write(self, wanted: Wanted) -> bool:
        """A hook of another event is left as it is, and so is any hook when drift is repaired."""
        return not self.is_hook(wanted) or (not self._request.puts_back and bool(self._moments(wanted)))

    def hook_changes(
        self, survey: Survey, hooks: Iterable[Sighting], others: Collection[Change], configuration: Configuration
    ) -> list[Change]:
        """Return the writes of the hooks that are due, given the plan's other changes."""
        changed = {each.owner for each in others if each.action is not Action.MOVE and not keeps_content(each)}
        return [
            change
            for sighting in hooks
            if not sighting.is_left_alone
            if (ref := sighting.wanted.owners[0]) in changed
            or self._is_unfinished(ref)
            or self._is_lost(sighting.wanted)
            for change in self._run(_compared(survey, sighting), configuration)
        ]

    def notices(self, changes: Collection[Change]) -> Iterator[str]:
        touched = {change.owner for change in changes}
        for name, instance in self._request.rendered.items():
            for each in instance.kustomizations:
                if (ref := KustomizationRef(instance=name, kustomization=each.spec.name)) in touched:
                    yield from (f"{ref}: {notice}" for notice in each.notices)
        marks = (
            dig(self._live[each.key], "metadata", "annotations") for each in changes if each.action is Action.ADOPT
        )
        taken = {
            (dig(each, "meta.helm.sh/release-namespace"), dig(each, "meta.helm.sh/release-name")) for each in marks
        }
        for namespace, release in sorted(each for each in taken if all(each)):
            yield (
                f"Helm still has a record of the release {namespace}/{release}, and `helm uninstall` would delete "
                f"these objects. Once this plan is applied, remove the record alone: `kubectl -n {namespace} delete "
                f"secret -l owner=helm,name={release}`."
            )

    def _event(self, ref: KustomizationRef) -> Event:
        applied = self._request.applied_spec(ref)
        if not (applied and applied.enabled) and not self._runs_already(ref):
            return "install"
        return "rollback" if self._request.rolls_back else "upgrade"

    def _runs_already(self, ref: KustomizationRef) -> bool:
        """Whether another installed it, or it was renamed. A volume that an earlier release left is no sign."""

        def is_running(wanted: Wanted) -> bool:
            owned = self._request.inventory.get(wanted.key)
            return wanted.key in self._live and (owned is None or owned.owner != ref)

        objects = self._standing[ref]
        workloads = [each for each in objects if pod_spec(each.manifest)]
        return any(map(is_running, workloads)) if workloads else bool(objects) and all(map(is_running, objects))

    def _moments(self, wanted: Wanted) -> list[str]:
        hook, event = hook_of(wanted.manifest), self._event(wanted.owners[0])
        moments = [each for each in (f"pre-{event}", f"post-{event}") if hook and each in hook.moments]
        return moments or ([f"pre-{event}"] if self._is_lost(wanted) else [])

    def _is_lost(self, wanted: Wanted) -> bool:
        """Whether it should have stayed, and has gone. Other hooks may need it, so it comes back as one of them."""
        return stays(wanted.manifest) and wanted.key in self._request.inventory and wanted.key not in self._live

    def _is_unfinished(self, ref: KustomizationRef) -> bool:
        """Whether the release has yet to be applied whole as it is now, as when a hook failed or alone differs."""
        applied, wanted = self._request.applied_spec(ref), self._request.rendered_spec(ref)
        if applied and applied.chart and wanted and wanted.chart:
            return applied.chart.output != wanted.chart.output
        return self._event(ref) == "install"

    def _run(self, sighting: Sighting, configuration: Configuration) -> Iterator[Change]:
        owner, moments, hook = sighting.wanted.owners[0], self._moments(sighting.wanted), hook_of(sighting.manifest)
        assert hook
        runs = sighting.key.group_kind in RUNS
        if first := change_for(sighting, owner, configuration):
            first.turn, first.restarts, first.follows = Turn(moments[0], hook.weight), False, set()
            if runs and sighting.live and (sighting.owned or words_of(sighting.live, HELM)):
                first.notes = ["Its last run is deleted first."]
                if assess(sighting.live).state in ("healthy", "failed") and not protection(sighting.live):
                    first.confirmation = ""
            first.notes.insert(0, f"This is a {moments[0]} hook of its chart.")
            yield first
        if first and runs and moments[1:]:
            yield _clearing(sighting, Turn(moments[0], hook.weight, clears=True))
            intent = Intent(
                action=Action.CREATE,
                key=first.key,
                api_version=first.intent.api_version,
                manifest=first.intent.manifest,
                is_sequel=True,
            )
            notes = [f"It runs again, as a {moments[1]} hook."]
            yield Change(intent, owner, None, first.after, notes=notes, turn=Turn(moments[1], hook.weight))
        if _is_cleared(sighting, hook):
            yield _clearing(sighting, Turn(moments[-1], hook.weight, clears=True))


def _compared(survey: Survey, sighting: Sighting) -> Sighting:
    """A Job or a Pod runs each time, changed or not. Any other hook is only brought up to date."""
    if sighting.live and sighting.key.group_kind in RUNS:
        return replace(sighting, comparison=compare_replacement(sighting.manifest, sighting.live))
    return sighting if sighting.comparison or sighting.live else survey.compare(sighting)


def _is_cleared(sighting: Sighting, hook: Hook) -> bool:
    return hook.goes_on_success and sighting.key.group_kind not in HOLDS_DATA and not protection(sighting.manifest)


def _clearing(sighting: Sighting, turn: Turn) -> Change:
    intent = Intent(action=Action.DELETE, key=sighting.key, api_version=sighting.manifest["apiVersion"], is_sequel=True)
    notes = [f"It is removed once the {turn.moment} hooks have succeeded."]
    return Change(intent, sighting.wanted.owners[0], notes=notes, turn=turn)
