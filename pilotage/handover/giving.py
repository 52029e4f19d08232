"""The way back: a plan that releases a Kustomization's instances, and then lets Flux go on."""

from dataclasses import replace

from pilotage.handover import switching
from pilotage.handover.kustomizations import RECORD, HandoverError, read_kustomizations
from pilotage.handover.standings import Standing, standings_of
from pilotage.handover.taking import group_of
from pilotage.kube.client import KubeClient
from pilotage.kube.intent import Action
from pilotage.kube.ownership import Installation
from pilotage.plan.model import Change, Request
from pilotage.plan.planner import Proposal
from pilotage.plan.steps import Step
from pilotage.wording import listed

FLUX_MANAGER = "kustomize-controller"


class Return:
    """`request` is what to plan, and `finish` makes a way back of the result."""

    def __init__(self, client: KubeClient, installation: Installation, request: Request, ref: str) -> None:
        self._client, self._installation = client, installation
        self._standings = standings_of(read_kustomizations(client), {}, request.inventory, request.applied)
        self._group = group_of(self._standings, ref)
        if not self._group[0].can_give_back:
            raise HandoverError(f"Pilotage has not stopped {ref}, so there is nothing to give back.")
        own = frozenset(name for each in self._group for name in each.instances)
        self.request = replace(request, selected=own, released=request.released | own)

    def finish(self, proposal: Proposal) -> None:
        theirs = {key for each in self._group for key in each.kustomization.inventory}
        for change in (each for each in proposal.changes if each.action is Action.KEEP):
            if change.key in theirs:
                change.intent = change.intent.model_copy(update={"heir": FLUX_MANAGER})
                change.notes = ["It stays as it is, and its fields are Flux's again."]
            else:
                change.notes = [
                    "It stays as it is. Flux never applied it, so nothing manages it unless Flux's source has it."
                ]
        stopped = (each for each in self._group if RECORD in each.kustomization.marks)
        if resumes := [(each.kustomization, self._resume(each)) for each in stopped]:
            switching.vet(self._client, self._installation, self.request, resumes)
            changes = [change for _, change in resumes]
            proposal.steps.append(Step("apply", changes=changes, after=list(proposal.steps), title="Resume Flux"))

    def _resume(self, standing: Standing) -> Change:
        kustomization, change = standing.kustomization, switching.resume(standing.kustomization)
        if switching.stays_suspended(kustomization):
            change.notes.append("It was suspended before Pilotage stopped it, and stays so until someone resumes it.")
            return change
        change.confirmation = (
            f"Let Flux apply what {kustomization.source} holds now, which undoes changes made in Pilotage alone"
        )
        others = (self._standings[each] for each in kustomization.depends_on if each in self._standings)
        if stopped := [each.ref for each in others if each.kustomization.is_suspended and each not in self._group]:
            change.warnings = (f"Flux may wait for {listed(stopped)}, which is suspended. Give that back too.",)
        return change
