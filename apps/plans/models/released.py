from django.db import models

from apps.clusters.models import Cluster
from apps.plans.models.named_object import NamedObject


class ReleasedObject(NamedObject):
    """An object that a release left running. It outlives its instance, so that no rename takes it back unasked."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="released_objects")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "group", "kind", "namespace", "name"], name="object_released_once"
            )
        ]
