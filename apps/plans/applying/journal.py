"""The record of writes. A change is marked, and its object put in the inventory, before its request is sent."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from django.utils import timezone

from apps.plans import instances, inventory, releasing, seals
from apps.plans.lease import HeldLease
from apps.plans.models import Change, Plan
from pilotage.kube.apply import Outcome
from pilotage.kube.intent import Action, Intent
from pilotage.kube.ownership import Installation
from pilotage.objects import Manifest
from pilotage.plan.desired import without_namespace
from pilotage.plan.model import Owned, Remembered
from pilotage.project.resolved import KustomizationRef

State = Change.State


@dataclass(eq=False)
class Write:
    """A change that is not done yet. `resumed` says that a request for it may have been sent before."""

    change: Change
    intent: Intent
    resumed: bool
    outcome: Outcome | None = None

    @property
    def entry(self) -> Owned:
        owner = KustomizationRef(instance=self.change.instance, kustomization=self.change.kustomization)
        return Owned(self.intent.key, self.intent.api_version, owner)

    @property
    def removes(self) -> bool:
        return self.intent.removes

    @property
    def is_foreign(self) -> bool:
        """Whether the object stays another's, as a Flux Kustomization does, and so never enters the inventory."""
        return not self.change.instance


@dataclass(frozen=True)
class Journal:
    plan: Plan
    lease: HeldLease
    installation: Installation

    def unfinished(self, step_ids: Collection[int] | None = None) -> list[Write]:
        changes = self.plan.changes.exclude(state=State.DONE).defer("sides", "notes", "warnings")
        if step_ids is not None:
            changes = changes.filter(step__in=step_ids)
        return [Write(row, Intent.model_validate(row.intent), resumed=row.state != State.PENDING) for row in changes]

    def note_unanswered(self) -> None:
        """Call this while no request of ours is under way."""
        open_changes = self.plan.changes.filter(state=State.WRITING)
        if open_changes.exists():
            with self.lease.transaction():
                open_changes.update(unanswered_at=timezone.now())

    def begin(self, writes: Collection[Write]) -> None:
        fresh = [write for write in writes if not write.resumed]
        with self.lease.transaction():
            if fresh:
                Change.objects.filter(pk__in=[write.change.pk for write in fresh]).update(state=State.WRITING)
                ours = [write for write in fresh if not (write.removes or write.is_foreign)]
                inventory.claim(self.plan.cluster, [Remembered(write.entry, write.intent.manifest) for write in ours])
                taken = {write.intent.key for write in ours if write.intent.action is not Action.UPDATE}
                releasing.note_taken(self.plan.cluster, taken)
                if self.plan.purpose == Plan.Purpose.RELEASE:
                    releasing.note_released(self.plan.cluster, (write.change for write in fresh if write.removes))
                names = {name for write in fresh for name in (write.change.instance, write.change.previous_instance)}
                instances.note_writes(self.plan, names - {""})

    def drop_namespace(self, write: Write) -> None:
        """A kind that was unknown when the plan was made has turned out to be cluster-scoped."""
        intent, change = write.intent, write.change
        update = {"key": intent.key._replace(namespace=""), "manifest": without_namespace(intent.manifest)}
        write.intent = intent.model_copy(update=update)
        change.namespace, change.intent = "", dict(write.intent)
        with self.lease.transaction():
            change.save(update_fields=["namespace", "intent"])

    def record(self, writes: Collection[Write]) -> None:
        """Store each write's state and message and, for those that are done, what the inventory should now say."""
        by_result = defaultdict(list)
        for write in writes:
            by_result[write.change.state, write.change.message].append(write.change.pk)
        done = [write for write in writes if write.change.state == State.DONE and not write.is_foreign]
        moved = [write.entry for write in done if write.intent.action is Action.MOVE]
        leaving = [write.entry for write in writes if write.removes and write.change.state == State.DELETING]
        written = {
            write: write.outcome.live
            for write in done
            if write.outcome and write.outcome.live and not write.removes and write.intent.action is not Action.MOVE
        }
        remembered = [self._remembered(write, live) for write, live in written.items()]
        results = {write.intent.key: (write.intent.manifest, live) for write, live in written.items()}
        results |= {write.intent.key: ({}, {}) for write in done if write.intent.action is Action.DELETE}
        with self.lease.transaction():
            for (state, message), ids in by_result.items():
                Change.objects.filter(pk__in=ids).update(state=state, message=message)
            inventory.remember(self.plan.cluster, remembered)
            seals.drop_spent(self.plan.cluster, results)
            inventory.mark_leaving(self.plan.cluster, leaving)
            inventory.reassign(self.plan.cluster, moved)
            inventory.forget(self.plan.cluster, [write.intent.key for write in done if write.removes])

    def _remembered(self, write: Write, live: Manifest) -> Remembered:
        intent = write.intent
        entry = replace(write.entry, config=intent.config)
        return Remembered.of(self.installation, entry, intent.manifest, live, holds_all=not intent.terms.leaves)
