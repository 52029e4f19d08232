"""The plan that takes a Kustomization over: it stops Flux, waits until Flux is idle, and adopts the objects."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from pilotage.charts.helm_release import inputs_of
from pilotage.handover import switching
from pilotage.handover.kustomizations import HandoverError, labelled_owner, read_kustomizations
from pilotage.handover.pointing import drop_advice
from pilotage.handover.standings import Standing, State, standings_of
from pilotage.kube.client import KubeClient
from pilotage.kube.intent import Action
from pilotage.kube.live import read_live
from pilotage.kube.ownership import Installation
from pilotage.objects import HELM_RELEASE, ObjectKey, dig, group_kind
from pilotage.plan.changes import keeps_content
from pilotage.plan.gates import Gate, Target, is_reconciling
from pilotage.plan.model import Change, Owned, Request
from pilotage.plan.planner import Proposal
from pilotage.plan.steps import Step
from pilotage.wording import listed

# A reconciliation ends with Flux's health checks, which may take minutes.
IDLE_TIMEOUT = 600.0


def group_of(standings: Mapping[str, Standing], ref: str) -> list[Standing]:
    """Return a Kustomization and those that must go with it."""
    if ref not in standings:
        raise HandoverError(f"The cluster has no Flux Kustomization {ref}.")
    group = [standings[each] for each in (ref, *standings[ref].together_with)]
    for each in group:
        if each.state is State.REMOTE:
            raise HandoverError(f"{each.ref} applies to another cluster, by its `kubeConfig`, so it has nothing here.")
        if each.state is State.DELETING:
            raise HandoverError(f"{each.ref} is being deleted. Plan again once it is gone.")
    return group


class Takeover:
    """`request` is what to plan, and `finish` makes a hand-over of the result."""

    def __init__(self, client: KubeClient, installation: Installation, request: Request, ref: str) -> None:
        self._client, self._installation = client, installation
        kustomizations = read_kustomizations(client)
        self._standings = standings_of(kustomizations, request.rendered, request.inventory, request.applied)
        self._group = group_of(self._standings, ref)
        self._taken_from = {key: each.ref for each in self._group for key in each.kustomization.inventory}
        own = {name for each in self._group for name in each.instances}
        with_flux = {name for each in self._standings.values() for name in each.instances} - own
        with_flux -= {*request.applied, *(each.owner.instance for each in request.inventory.values())}
        self.left_to_flux = sorted(with_flux - request.released)
        released = (request.released | with_flux) - own
        self.request = replace(
            request,
            selected=frozenset(own | _never_applied_dependencies(request, own, released)),
            released=released,
            inventory=self._less_what_flux_took_back(request),
        )

    def finish(self, proposal: Proposal) -> None:
        self._refuse_harm(proposal)
        for change in proposal.changes:
            if change.action is Action.ADOPT and (ref := self._taken_from.get(change.key)):
                drop_advice(change)
                how = "unchanged" if keeps_content(change) else "and change them"
                change.confirmation = f"Take objects over from the Flux Kustomization {ref}, {how}"
        stops = [(each.kustomization, self._stop(each)) for each in self._group if not each.kustomization.is_stopped]
        if stops:
            switching.vet(self._client, self._installation, self.request, stops)
            idle = tuple(Target(each.key, each.live["apiVersion"], must_stop=True) for each, _ in stops)
            gate = Gate(timeout=IDLE_TIMEOUT, after=idle)
            first = Step("apply", gate=gate, changes=[change for _, change in stops], title="Stop Flux")
            for step in proposal.steps:
                step.after.append(first)
            proposal.steps.insert(0, first)
        proposal.notices += self._notices()

    def _less_what_flux_took_back(self, request: Request) -> dict[ObjectKey, Owned]:
        """What Flux has applied again since it was adopted has Flux's labels and fields again, so is adopted again."""
        versions = {key: each.api_version for key, each in request.inventory.items() if key in self._taken_from}
        live = read_live(self._client, versions, self._installation.selector)
        wanted = {ObjectKey.of(each) for instance in request.rendered.values() for each in instance.manifests}
        names = {key._replace(namespace="") for key in wanted}
        again = {key for key, each in live.items() if labelled_owner(each) and (key in wanted or key in names)}
        return {key: each for key, each in request.inventory.items() if key not in again}

    def _refuse_harm(self, proposal: Proposal) -> None:
        refs = listed(each.ref for each in self._group)
        if proposal.skipped:
            causes = (f"{name} cannot be planned. {skip.cause}" for name, skip in proposal.skipped.items())
            raise HandoverError("\n".join([f"{refs} cannot be handed over yet.", *causes]))
        manifests = (each for instance in self.request.rendered.values() for each in instance.manifests)
        read_by_helm = {key for each in manifests if group_kind(each) == HELM_RELEASE for key in inputs_of(each)}
        if harms := [
            f"{each.key} ({each.owner.instance}) {harm}"
            for each in proposal.changes
            if (harm := _harm(each, read_by_helm))
        ]:
            raise HandoverError(
                f"A hand-over deletes and restarts nothing, but {listed(harms, '; ')}. An ordinary plan of the cluster "
                f"shows each difference. Make the project render what {refs} has applied, and change it afterwards."
            )

    def _stop(self, standing: Standing) -> Change:
        kustomization, change = standing.kustomization, switching.stop(standing.kustomization)
        change.notes.append("Flux stops applying and pruning for it. It stays in the cluster, as the way back.")
        if standing.parents:
            change.notes.append(f"The annotation keeps {listed(standing.parents)} from resuming or pruning it.")
        if standing.manages_itself:
            change.notes.append("It applies itself. The annotation keeps a last reconciliation from resuming it.")
        if standing is not self._group[0]:
            change.notes.append(f"It goes with {self._group[0].ref}, as one instance has objects of both.")
        change.warnings = tuple(self._warnings(standing))
        risks = []
        if waiting := self._running(standing.dependents):
            risks.append(f"Flux may no longer update {listed(waiting)}, which depends on it")
        if standing.unrendered:
            risks.append(f"nothing will manage {listed(map(str, standing.unrendered), most=3)}")
        if not kustomization.has_reported:
            risks.append("it has no inventory, so what it applied is not known")
        change.confirmation = f"Stop {standing.ref}, although {', and '.join(risks)}" if risks else ""
        return change

    def _warnings(self, standing: Standing) -> Iterator[str]:
        if children := self._running(standing.children):
            yield f"Flux goes on applying {listed(children)}, but no commit will change or remove those Kustomizations."
        if maker := standing.kustomization.other_maker:
            yield (
                f"It is made by {maker}, which does not read the annotation. It is resumed if that sets `suspend: "
                "false`, or makes it again."
            )
        waiting = [
            name
            for name, instance in self.request.declared.items()
            for each in instance.kustomizations
            if any(f"{raw.namespace}/{raw.name}" == standing.ref for raw in each.raw_depends_on)
        ]
        if waiting:
            yield f"{listed(waiting)} has a `raw` dependency on it, which a suspended Kustomization does not meet."

    def _running(self, refs: list[str]) -> list[str]:
        others = (self._standings[each] for each in refs)
        return [each.ref for each in others if each not in self._group and not each.kustomization.is_suspended]

    def _notices(self) -> Iterator[str]:
        if self.left_to_flux:
            yield (
                f"Flux keeps {listed(self.left_to_flux)}. From the start of this plan, such an instance counts as "
                "released: other plans pass it by until it is handed over."
            )
        if self.request.unrendered and any(each.unrendered for each in self._group):
            yield f"{listed(self.request.unrendered)} cannot be rendered, and may have some of Flux's objects."
        for each in self._group:
            if each.kustomization.is_stopped and is_reconciling(each.kustomization.live):
                yield f"{each.ref} is stopped, but still reports a reconciliation. This plan does not wait for its end."


def _never_applied_dependencies(request: Request, instances: set[str], released: frozenset[str]) -> set[str]:
    """Such as a Secret that Pilotage makes, and Flux never had."""
    found: set[str] = set()
    unvisited = list(instances)
    while unvisited:
        spec = request.declared.get(unvisited.pop())
        refs = [ref for each in (spec.kustomizations if spec else ()) for ref in each.depends_on]
        new = {ref.instance for ref in refs} - found - instances - released - request.applied.keys()
        found |= new
        unvisited += new
    return found


def _harm(change: Change, read_by_helm: set[ObjectKey]) -> str:
    if change.turn:
        return "would run as a hook"
    if change.action in (Action.DELETE, Action.REPLACE):
        return f"would be {'deleted' if change.action is Action.DELETE else 'replaced'}"
    if change.restarts:
        return "would restart"
    differs = change.before and any(dig(change.before, part) != dig(change.after, part) for part in ("spec", "data"))
    feeds_helm = change.key.group_kind == HELM_RELEASE or change.key in read_by_helm
    return "would be changed, and Helm may upgrade a release" if differs and feeds_helm else ""
