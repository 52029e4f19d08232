"""What people have told Pilotage's automation to leave alone."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.accounts.access import Place, Reach, ScopedQuerySet
from apps.accounts.models import User
from apps.clusters.models import Cluster, Instance
from apps.projects.models import NAME_LENGTH
from pilotage.plan import ignoring


class PauseQuerySet(ScopedQuerySet["Pause"]):
    project_lookup = "cluster__project"
    environment_lookup = "cluster__environment"

    def in_force(self) -> Self:
        return self.exclude(expires_at__lte=timezone.now())

    def over(self, cluster: Cluster) -> Self:
        """Those in force for a cluster or any of its instances, the fleet's included."""
        return self.in_force().filter(Q(cluster=cluster) | Q(cluster=None))

    def _within(self, held: Reach) -> Q:
        """A pause of the fleet concerns everyone who has any part of it."""
        return super()._within(held) | Q(cluster=None) if held.projects or held.environments else Q(pk=None)


class Pause(models.Model):
    """No automatic plans, applies or repairs for an instance, a cluster or, with neither, the fleet."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, null=True, related_name="pauses")
    instance = models.ForeignKey(Instance, models.CASCADE, null=True, related_name="pauses")
    reason = models.TextField()
    expires_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = PauseQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        """What is paused."""
        return f"{self.instance} on {self.cluster}" if self.instance else str(self.cluster or "the fleet")

    @property
    def place(self) -> Place:
        return self.cluster.place if self.cluster else Place()


class IgnoreRule(models.Model):
    """A field that others may change in a cluster: that is not drift, and plans leave it as it is."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="ignore_rules")
    field = models.CharField(max_length=1000, help_text="As drift shows it, with all below it. `*` matches any text.")
    kind = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="Empty matches every kind.")
    namespace = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="Empty matches every namespace.")
    name = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="Empty matches every name.")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.field} of {self.kind or '*'} {self.namespace or '*'}/{self.name or '*'}"

    @property
    def rule(self) -> ignoring.IgnoreRule:
        return ignoring.IgnoreRule(self.field, self.kind, self.namespace, self.name)
