from django.db import models

from apps.accounts.access import ScopedQuerySet
from apps.accounts.models import User


class EventQuerySet(ScopedQuerySet["Event"]):
    project_lookup = "project"
    environment_lookup = "cluster__environment"


class Event(models.Model):
    """Who did what, and when. It outlives the person, project and cluster that it names."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="events")
    actor_name = models.CharField(max_length=150, blank=True, help_text="Empty when Pilotage acted by itself.")
    verb = models.CharField(max_length=64, db_index=True, help_text="What happened, such as `plan.approved`.")
    message = models.TextField()
    project = models.ForeignKey("projects.Project", models.SET_NULL, null=True, related_name="events")
    cluster = models.ForeignKey("clusters.Cluster", models.SET_NULL, null=True, related_name="events")
    plan = models.ForeignKey("plans.Plan", models.SET_NULL, null=True, related_name="events")
    rollout = models.ForeignKey("rollouts.Rollout", models.SET_NULL, null=True, related_name="events")
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)

    objects = EventQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.message
