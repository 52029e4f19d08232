"""The part that rollouts have in the sweep. A project's lock makes any number of sweeps at once safe."""

from django.db.models import Q

from apps.base import failures
from apps.plans.models import Plan
from apps.projects.models import Project
from apps.projects.revisions import locked
from apps.rollouts import driving, gathering
from apps.rollouts.models import Rollout, Target

# An aborted rollout may still have an apply to see to its end.
_UNFINISHED = Target.objects.filter(state__in=(*Target.IN_FLIGHT, Target.State.ROLLING_BACK))


def held_clusters() -> Q:
    return Q(pk__in=Target.objects.filter(rollout__holds=True).values("cluster"))


def sweep() -> None:
    live = Rollout.objects.filter(~Q(status__in=Rollout.ENDED) | Q(pk__in=_UNFINISHED.values("rollout")))
    seeking = Plan.objects.filter(seeks_rollout=True).values("cluster__project")
    for project in Project.objects.filter(Q(pk__in=live.values("project")) | Q(pk__in=seeking)):
        try:
            with locked(project):
                gathering.gather(project)
                for rollout in live.filter(project=project).order_by("pk"):
                    driving.advance(rollout)
        except Exception as error:  # It is logged, and holds up no other project.
            failures.explain(error, f"The rollouts of {project}")
