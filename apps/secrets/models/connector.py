"""Where values are read, and who may read them."""

from fnmatch import fnmatchcase

from django.db import models

from apps.accounts.access import ScopedQuerySet
from apps.base.fields import EncryptedJSONField
from apps.clusters.models import Environment
from apps.projects.models import NAME_LENGTH, Project
from pilotage.secrets.connector import CONNECTORS
from pilotage.secrets.references import Address


class ConnectorQuerySet(ScopedQuerySet["Connector"]):
    project_lookup = "grants__project"
    environment_lookup = "grants__project__clusters__environment"


class Connector(models.Model):
    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    type = models.CharField(max_length=NAME_LENGTH)
    config = EncryptedJSONField(editable=False)
    refresh_seconds = models.PositiveIntegerField(
        default=300, help_text="How often its secrets are read again. With 0, only plans read them."
    )
    rests_until = models.DateTimeField(null=True, editable=False, help_text="The store asked not to be called before.")
    refresh_due_at = models.DateTimeField(null=True, editable=False, db_index=True)

    objects = ConnectorQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def per_cluster(self) -> bool:
        return CONNECTORS.named(self.type).per_cluster


class ConnectorGrant(models.Model):
    """Lets a project read through a connector."""

    connector = models.ForeignKey(Connector, models.CASCADE, related_name="grants")
    project = models.ForeignKey(Project, models.CASCADE, related_name="connector_grants")
    environment = models.ForeignKey(
        Environment,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="If set, only the project's clusters in this environment.",
    )
    paths = models.JSONField(
        default=list,
        blank=True,
        help_text="Each covers what lies below it; `*` matches any text, and `path#key` one key. None means all.",
    )

    class Meta:
        ordering = ["id"]
        verbose_name = "grant"

    def __str__(self) -> str:
        return f"{self.connector} for {self.project}"

    def covers(self, address: Address) -> bool:
        return not self.paths or any(_covers(pattern, address) for pattern in self.paths)


def _covers(pattern: str, address: Address) -> bool:
    """Path and key are matched apart, so that a `#` in either cannot pass for the other."""
    path, _, key = pattern.replace("[", "[[]").replace("?", "[?]").partition("#")
    if key:
        return fnmatchcase(address.path, path) and bool(address.key) and fnmatchcase(address.key, key)
    return fnmatchcase(address.path, path.rstrip("/")) or fnmatchcase(address.path, f"{path.rstrip('/')}/*")


class StoredValue(models.Model):
    """A value in the built-in store. It can be replaced, and is never shown."""

    connector = models.ForeignKey(Connector, models.CASCADE, related_name="values")
    name = models.CharField(max_length=NAME_LENGTH)
    value = EncryptedJSONField(editable=False, help_text="In base64.")
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["connector_id", "name"]
        constraints = [models.UniqueConstraint(fields=["connector", "name"], name="stored_value_name_in_connector")]

    def __str__(self) -> str:
        return self.name
