"""A project's own stages. They decide when clusters apply by themselves, so they are for its admin."""

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.activity.actions import record
from apps.projects.models import Project
from apps.projects.revisions import locked
from apps.rollouts import gathering
from apps.rollouts.models import Strategy
from apps.rollouts.targets import member
from pilotage.fleet.stages import Stage, assign


def set_strategy(user: User, project: Project, stages: list[Stage], *, roll_back: bool = True) -> Strategy:
    require(user, Right.ADMINISTER, project)
    with locked(project):
        assign(stages, [member(each) for each in project.clusters.filter(orphaned=False).select_related("environment")])
        before = _described(project)
        strategy = Strategy(project=project, roll_back=roll_back)
        strategy.lay_out(stages)
        strategy.save()
        _announce(user, project, "set", before)
    return strategy


def remove_strategy(user: User, project: Project) -> None:
    require(user, Right.ADMINISTER, project)
    with locked(project):
        before = _described(project)
        Strategy.objects.filter(project=project).delete()
        _announce(user, project, "removed", before)


def _announce(user: User, project: Project, verb: str, before: object) -> None:
    if (after := _described(project)) != before:
        message = f"{verb} the stages of {project}"
        record(user, f"strategy.{verb}", message, project_id=project.pk, before=before, after=after)
        gathering.restage(project)


def _described(project: Project) -> object:
    return Strategy.objects.filter(project=project).values("stages", "roll_back").first()
