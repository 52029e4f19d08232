"""Where policies also run at admission. A row is a wish: it adds an instance, which a plan then applies."""

from django.db import models

from apps.base.fields import EncryptedJSONField
from apps.clusters.models import Cluster
from apps.policies.models.policy import Module, OnCluster, Policy
from pilotage.policy.assets import Credentials, Options


class RuleInstallation(models.Model):
    policy = models.ForeignKey(Policy, models.CASCADE, related_name="installations")
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="rule_installations")

    objects = OnCluster.as_manager()

    class Meta:
        ordering = ["id"]
        verbose_name = "installation"
        constraints = [models.UniqueConstraint(fields=["policy", "cluster"], name="rule_installed_once")]

    def __str__(self) -> str:
        return f"{self.policy} on {self.cluster}"


class ModuleInstallation(models.Model):
    module = models.ForeignKey(Module, models.CASCADE, related_name="installations")
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="module_installations")
    stored_options = models.JSONField()
    stored_credentials = EncryptedJSONField(editable=False)
    state = models.JSONField(default=dict, help_text="Each capability's store and schedules, as last scanned.")

    objects = OnCluster.as_manager()

    class Meta:
        ordering = ["id"]
        verbose_name = "installation"
        constraints = [models.UniqueConstraint(fields=["module", "cluster"], name="module_installed_once")]

    def __str__(self) -> str:
        return f"{self.module} on {self.cluster}"

    @property
    def options(self) -> Options:
        return Options.model_validate(self.stored_options)

    @property
    def credentials(self) -> Credentials:
        return Credentials(**self.stored_credentials)
