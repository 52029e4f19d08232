"""The dashboard's sections, the page of each kind of row, and the way down to it."""

from typing import NamedTuple

from django.urls import reverse

from apps.clusters.models import Cluster, Instance
from apps.plans.models import Plan
from apps.projects.models import Project, Template


class Section(NamedTuple):
    title: str
    view: str
    icon: str

    def __str__(self) -> str:
        return self.title


HOME = Section("Home", "home", "home")
PLANS = Section("Plans", "plans:list", "plan")
CLUSTERS = Section("Clusters", "clusters:list", "cluster")
INSTANCES = Section("Instances", "clusters:instances", "instance")
PROJECTS = Section("Projects", "projects:list", "project")
TEMPLATES = Section("Templates", "projects:templates", "template")
SECRETS = Section("Secrets", "secrets:list", "lock")
ACTIVITY = Section("Activity", "activity:list", "activity")
ACCOUNT = Section("Account", "accounts:account", "user")

NAVIGATION = (HOME, PLANS, CLUSTERS, INSTANCES, PROJECTS, TEMPLATES, SECRETS, ACTIVITY)

Linked = Section | Project | Template | Cluster | Instance | Plan


def url_of(target: Linked) -> str:
    match target:
        case Section():
            return reverse(target.view)
        case Project():
            return reverse("projects:detail", args=[target.name])
        case Template():
            return reverse("projects:template", args=[target.project.name, target.name])
        case Cluster():
            return reverse("clusters:detail", args=[target.name])
        case Instance():
            return reverse("clusters:instance", args=[target.cluster.name, target.name])
        case Plan():
            return reverse("plans:detail", args=[target.pk])


def trail_to(target: Linked) -> list[Linked]:
    match target:
        case Section():
            return [target]
        case Project():
            return [PROJECTS, target]
        case Template():
            return [PROJECTS, target.project, target]
        case Cluster():
            return [CLUSTERS, target]
        case Instance() | Plan():
            return [CLUSTERS, target.cluster, target]
