from django.db import models

from apps.projects.models import NAME_LENGTH
from pilotage.objects import ObjectKey


class NamedObject(models.Model):
    """A row about one Kubernetes object, and the kustomization that it belongs to."""

    group = models.CharField(max_length=NAME_LENGTH, blank=True)
    version = models.CharField(max_length=NAME_LENGTH)
    kind = models.CharField(max_length=NAME_LENGTH)
    namespace = models.TextField(blank=True)
    name = models.TextField()
    instance = models.CharField(max_length=NAME_LENGTH)
    kustomization = models.CharField(max_length=NAME_LENGTH)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return str(self.key)

    @property
    def key(self) -> ObjectKey:
        return ObjectKey(self.group, self.kind, self.namespace, self.name)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version
