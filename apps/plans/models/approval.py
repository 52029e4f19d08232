from django.db import models

from apps.accounts.models import User
from apps.plans.models.plan import Plan


class Approval(models.Model):
    """One person's yes to a plan. Its environment's gates say how many it takes."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="approvals")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["plan", "user"], name="plan_approved_once_by_a_person")]

    def __str__(self) -> str:
        return f"approval of plan {self.plan_id}"
