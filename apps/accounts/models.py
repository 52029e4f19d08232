from functools import cached_property

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q


class Role(models.TextChoices):
    VIEWER = "viewer"
    OPERATOR = "operator"
    APPROVER = "approver"
    ADMIN = "admin"


class User(AbstractUser):
    @cached_property
    def held_grants(self) -> list["Grant"]:
        """Read once for each request, however many rights are checked."""
        return list(self.grants.all())

    def forget_grants(self) -> None:
        self.__dict__.pop("held_grants", None)


class Grant(models.Model):
    """A role for one project, for one environment or, with neither, for everything."""

    user = models.ForeignKey(User, models.CASCADE, related_name="grants")
    role = models.CharField(max_length=16, choices=Role)
    project = models.ForeignKey("projects.Project", models.CASCADE, null=True, blank=True, related_name="grants")
    environment = models.ForeignKey(
        "clusters.Environment", models.CASCADE, null=True, blank=True, related_name="grants"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                name="grant_has_one_scope",
                condition=Q(project=None) | Q(environment=None),
                violation_error_message="A grant is for a project or for an environment, not both.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.user} is {self.role} of {self.scope}"

    @property
    def scope(self) -> str:
        if self.project:
            return f"the project {self.project}"
        return f"the environment {self.environment}" if self.environment else "everything"


class Token(models.Model):
    """An API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
