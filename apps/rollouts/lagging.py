"""What an earlier stage has not proved, however that came about: a halt, an abort, a skip, or a plan made apart."""

from collections import defaultdict
from datetime import datetime
from functools import cached_property

from django.db.models import F

from apps.clusters.models import Health, Instance
from apps.plans.models import PlannedInstance
from apps.rollouts.models import Rollout, Target
from apps.rollouts.targets import member
from pilotage.fleet.stages import position_of


class Lag:
    """It answers for some targets of a rollout, reading each fact once and only if it is needed."""

    def __init__(self, rollout: Rollout, all_targets: list[Target], asked: list[Target]) -> None:
        self._rollout, self._all, self._plans = rollout, all_targets, [each.plan_id for each in asked]

    def behind(self, target: Target) -> list[Instance]:
        """Return the unproven instances, in earlier stages, with the name or the template of one that it changes."""
        if not target.stage:
            return []
        names = self.changed[target.plan_id]
        templates = {row.template_id for row in self._by_cluster[target.cluster_id] if row.name in names} - {None}
        return [
            row
            for at, row in self._unproven
            if at < target.stage and (row.name in names or row.template_id in templates)
        ]

    @cached_property
    def changed(self) -> dict[int, set[str]]:
        """The instances that each plan changes."""
        names = defaultdict(set)
        for plan, name in PlannedInstance.objects.filter(plan__in=self._plans, changed=True).values_list(
            "plan", "name"
        ):
            names[plan].add(name)
        return names

    @cached_property
    def _by_cluster(self) -> dict[int, list[Instance]]:
        rows = Instance.objects.filter(cluster__project=self._rollout.project_id, cluster__orphaned=False)
        rows = rows.filter(cluster__connection__isnull=False).defer("applied_secrets")
        found = defaultdict(list)
        for row in rows.prefetch_related("cluster__environment"):
            found[row.cluster_id].append(row)
        return found

    @cached_property
    def _unproven(self) -> list[tuple[int, Instance]]:
        """What this rollout has passed counts as proved, though a newer commit may have made it pending again."""
        passed = {each.cluster_id: each for each in self._all if each.state == Target.State.APPLIED}
        unproven = []
        for cluster_id, rows in self._by_cluster.items():
            position = position_of(self._rollout.laid_out, member(rows[0].cluster)) if rows else 0
            proved = passed[cluster_id].instances if cluster_id in passed else ()
            for row in rows:
                is_unsettled = row.pending or row.health == Health.PROGRESSING or row.cluster.check_error
                if row.health == Health.FAILED or (row.name not in proved and (is_unsettled or self._is_unsoaked(row))):
                    unproven.append((position, row))
        return unproven

    def _is_unsoaked(self, row: Instance) -> bool:
        """Whether it was last written by a stage that never passed."""
        written = self._unpassed[row.cluster_id]
        return any(row.name in names and at and row.applied_at and row.applied_at <= at for names, at in written)

    @cached_property
    def _unpassed(self) -> dict[int, list[tuple[list[str], datetime | None]]]:
        rows = Target.objects.filter(rollout__project=self._rollout.project_id, stage__gte=F("rollout__stage"))
        rows = rows.filter(started=True, first_written__isnull=False, rollout__undoes=None).exclude(
            rollout=self._rollout
        )
        found = defaultdict(list)
        for cluster_id, names, at in rows.values_list("cluster", "instances", "plan__finished_at"):
            found[cluster_id].append((names, at))
        return found
