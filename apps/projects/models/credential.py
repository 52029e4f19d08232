from typing import Self

from django.db import models

from apps.accounts.access import Place, Reach, Right, ScopedQuerySet
from apps.accounts.models import User
from apps.base.fields import EncryptedJSONField
from apps.projects.models.project import NAME_LENGTH, Project
from pilotage.remote import credentials
from pilotage.remote.access import Access


class CredentialQuerySet(ScopedQuerySet["Credential"]):
    def _within(self, held: Reach) -> models.Q:
        return models.Q(pk=None)

    def visible_to(self, user: User, right: Right = Right.ADMINISTER) -> Self:
        """One may serve many projects, so only an admin of everything sees it."""
        return super().visible_to(user, Right.ADMINISTER)

    def access(self, chosen_host: str = "") -> Access:
        return Access(tuple(row.unlocked for row in self), chosen_host)


class Credential(models.Model):
    """What Pilotage presents to a git server, a web server or a registry, for the projects that may use it."""

    SECRET = ("password", "headers", "ssh_key")

    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    address = models.TextField(help_text="It serves this host or path, and everything below it.")
    username = models.TextField(blank=True)
    known_hosts = models.TextField(blank=True)
    authority = models.TextField(blank=True)
    token_host = models.TextField(blank=True)
    secrets = EncryptedJSONField(editable=False)
    projects = models.ManyToManyField(Project, related_name="credentials", blank=True)
    updated_at = models.DateTimeField(auto_now=True)

    objects = CredentialQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> Place:
        return Place()

    @property
    def holds(self) -> list[str]:
        """Which of its secret fields are set."""
        return [name for name in self.SECRET if self.secrets.get(name)]

    @property
    def project_names(self) -> list[str]:
        return [project.name for project in self.projects.all()]

    @property
    def unlocked(self) -> credentials.Credential:
        """It was checked when it was stored."""
        names = credentials.Credential.model_fields.keys() - self.SECRET
        return credentials.Credential.model_construct(**{name: getattr(self, name) for name in names}, **self.secrets)
