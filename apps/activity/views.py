"""Who did what, and when."""

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from apps.activity.models import Event
from apps.base.views.listing import Filter, Option, listing
from apps.base.views.requests import PageRequest
from apps.clusters.views.lookups import cluster_filter
from apps.projects.views.lookups import project_filter

# The first words of the verbs that each subject covers.
SUBJECTS = {
    "plans": ("plan",),
    "rollouts": ("rollout", "strategy"),
    "operations": ("automation", "ignore_rule", "log"),
    "values": ("override", "instance"),
    "clusters": ("cluster", "credentials", "environment"),
    "projects": ("project", "revision", "template", "file"),
    "access": ("user", "grant", "token"),
}


def event_list(request: PageRequest) -> HttpResponse:
    subjects = {
        name: Option(name.capitalize(), Q(*(("verb__startswith", f"{word}.") for word in words), _connector=Q.OR))
        for name, words in SUBJECTS.items()
    }
    events = listing(
        request,
        Event.objects.visible_to(request.user).select_related("project", "cluster"),
        search=["message", "actor_name", "verb"],
        filters=[Filter("subject", subjects), project_filter(request, "project"), cluster_filter(request)],
    )
    return render(request, "activity/list.html", {"title": "Activity", "listing": events})
