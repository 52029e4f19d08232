from django.db import models
from django.utils import timezone

from apps.base.claims import Claimable
from apps.clusters.models import Cluster
from apps.policies.models.policy import OnCluster, Policy
from apps.projects.models import NAME_LENGTH


class Scan(Claimable):
    """When a cluster's live objects were last judged, and how that went."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="scan")
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    scanned_at = models.DateTimeField(null=True, help_text="When the findings were made. A failed scan leaves them.")
    object_count = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why the last scan failed, or what it had to leave out.")

    objects = OnCluster.as_manager()

    class Meta:
        ordering = ["cluster_id"]

    def __str__(self) -> str:
        return f"The scan of {self.cluster}"

    @property
    def is_under_way(self) -> bool:
        return self.due_at <= timezone.now()


class Finding(models.Model):
    """What a policy says of a live object, were it enforced."""

    class Result(models.TextChoices):
        VIOLATION = "violation"
        ERROR = "error"
        WARNING = "warning"
        MUTATION = "mutation"

    OBJECTIONS = (Result.VIOLATION, Result.ERROR)

    policy = models.ForeignKey(Policy, models.CASCADE, related_name="findings")
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="findings")
    kind = models.CharField(max_length=NAME_LENGTH)
    namespace = models.TextField(blank=True)
    name = models.TextField()
    result = models.CharField(max_length=16, choices=Result)
    message = models.TextField()
    excused = models.BooleanField(default=False)
    fails = models.BooleanField(
        default=False, help_text="Set on one finding for each object that the policy would refuse, to count them."
    )

    objects = OnCluster.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.message
