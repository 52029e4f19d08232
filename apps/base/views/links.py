"""The dashboard's sections, the page of each kind of row, and the way down to it."""

from typing import NamedTuple

from django.urls import reverse

from apps.clusters.models import Cluster, Instance
from apps.plans.models import Plan, Preview
from apps.projects.models import Project, Source, Template
from apps.versions.models import Cell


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
VERSIONS = Section("Versions", "versions:grid", "tag")
RULES = Section("Rules", "versions:rules", "tag")
CREDENTIALS = Section("Credentials", "projects:credentials", "lock")
SECRETS = Section("Secrets", "secrets:list", "lock")
ACTIVITY = Section("Activity", "activity:list", "activity")
ACCOUNT = Section("Account", "accounts:account", "user")

NAVIGATION = (HOME, PLANS, CLUSTERS, INSTANCES, PROJECTS, TEMPLATES, VERSIONS, SECRETS, ACTIVITY)

Linked = Section | Project | Source | Template | Cluster | Instance | Plan | Preview | Cell


def url_of(target: Linked) -> str:
    match target:
        case Section():
            return reverse(target.view)
        case Project():
            return reverse("projects:detail", args=[target.name])
        case Source():
            return reverse("projects:source", args=[target.project.name, target.pk])
        case Preview():
            return reverse("plans:preview", args=[target.project.name, target.pk])
        case Cell():
            return reverse("versions:cell", args=[target.pk])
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
        case Template() | Source() | Preview():
            return [PROJECTS, target.project, target]
        case Cell():
            return [VERSIONS, target]
        case Cluster():
            return [CLUSTERS, target]
        case Instance() | Plan():
            return [CLUSTERS, target.cluster, target]
