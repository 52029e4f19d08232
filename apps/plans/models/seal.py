from django.db import models

from apps.clusters.models import Cluster
from apps.projects.models import NAME_LENGTH
from pilotage.objects import ObjectKey


class Seal(models.Model):
    """A manifest that may have put secrets into an object, and so says what to mask in it.

    It is recorded before the write is sent. Unlike the inventory's row, it stays when the object is kept or released.
    """

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="seals")
    group = models.CharField(max_length=NAME_LENGTH, blank=True)
    kind = models.CharField(max_length=NAME_LENGTH)
    namespace = models.TextField(blank=True)
    name = models.TextField()
    manifest = models.CharField(max_length=64, help_text="The blob of the pinned manifest.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "manifest"], name="seal_recorded_once")]

    def __str__(self) -> str:
        return str(self.key)

    @property
    def key(self) -> ObjectKey:
        return ObjectKey(self.group, self.kind, self.namespace, self.name)
