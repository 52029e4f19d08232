from functools import cached_property
from typing import Any, NamedTuple, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.accounts.access import Place, Reach, ScopedQuerySet
from apps.accounts.models import User
from apps.base.fields import EncryptedJSONField
from apps.clusters.models import Cluster, Environment
from apps.projects.models import NAME_LENGTH, Project
from pilotage import kyaml
from pilotage.objects import ObjectKey
from pilotage.policy import modes
from pilotage.policy.description import CapabilityDescription, Description
from pilotage.policy.instances import MODULE_PREFIX, RULE_PREFIX
from pilotage.policy.modes import Mode
from pilotage.policy.policies import Program
from pilotage.policy.rules import Rule
from pilotage.project.schema.policy import PolicySpec

MODES = [(each.value, each.value.capitalize()) for each in Mode]


class Binding(NamedTuple):
    """Only a callback has a `name`. `objects` says in words which it is for."""

    action: str
    name: str
    objects: str


class OnCluster(ScopedQuerySet[Any]):
    project_lookup = "cluster__project"
    environment_lookup = "cluster__environment"


class ModuleQuerySet(ScopedQuerySet["Module"]):
    def _within(self, held: Reach) -> Q:
        return Q() if held.anywhere else Q(pk=None)


class Module(models.Model):
    """A Python file that an admin has added. Each of its capabilities is a policy."""

    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    code = EncryptedJSONField(editable=False)
    digest = models.CharField(max_length=64)
    described = models.JSONField(help_text="What the code declares, as a child process found it.")
    updated_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)

    objects = ModuleQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def description(self) -> Description:
        return Description.model_validate(self.described)

    @property
    def program(self) -> Program:
        return Program(self.description, self.code)

    @property
    def instance_name(self) -> str:
        return MODULE_PREFIX + self.name


class PolicyQuerySet(ScopedQuerySet["Policy"]):
    project_lookup = "project"
    environment_lookup = "project__clusters__environment"

    def current(self) -> Self:
        return self.filter(retired=False)

    def on(self, cluster: Cluster) -> Self:
        return self.filter(Q(project=None) | Q(project=cluster.project_id))

    def _within(self, held: Reach) -> Q:
        return super()._within(held) | Q(project=None) if held.anywhere else Q(pk=None)


class Policy(models.Model):
    """A rule of Pilotage's, a rule in a `project`'s files, or a capability of a `module`."""

    name = models.TextField(unique=True, help_text="`rule`, `project:rule` or `module.capability`.")
    own_name = models.CharField(max_length=NAME_LENGTH, help_text="Its name within its project or module.")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="policies")
    module = models.ForeignKey(Module, models.CASCADE, null=True, related_name="policies")
    file = models.TextField(blank=True)
    text = models.TextField(blank=True, help_text="A rule's YAML, as it was typed.")
    spec = models.JSONField(null=True)
    description = models.TextField(blank=True)
    declared_mode = models.CharField(max_length=16, choices=MODES, help_text="Where no setting says otherwise.")
    retired = models.BooleanField(default=False, help_text="It has left its project. A revert finds its settings.")
    updated_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    updated_at = models.DateTimeField(default=timezone.now)

    objects = PolicyQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "policies"

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> Place:
        return Place(self.project_id)

    @property
    def type(self) -> str:
        return "capability" if self.module_id else "project_rule" if self.project_id else "rule"

    @cached_property
    def rule(self) -> Rule:
        return Rule(self.name, PolicySpec.model_validate(self.spec))

    @property
    def native_name(self) -> str:
        """A project's name may hold what an object's may not, and a cluster has only one project."""
        return f"project.{self.own_name}" if self.project_id else self.name

    @property
    def instance_name(self) -> str:
        return self.module.instance_name if self.module else RULE_PREFIX + self.native_name

    @property
    def capability(self) -> CapabilityDescription | None:
        capabilities = self.module.description.capabilities if self.module else ()
        return next((each for each in capabilities if each.name == self.own_name), None)

    @property
    def bindings(self) -> list[Binding]:
        if capability := self.capability:
            return [Binding(each.action, each.name, str(each.filters)) for each in capability.bindings]
        return [Binding("validate", "", each) for each in self.rule.bindings]

    @property
    def yaml(self) -> str:
        return self.text or (kyaml.dump(self.spec) if self.spec else "")

    @property
    def is_installable(self) -> bool:
        return bool(self.module_id) or self.rule.installable

    @property
    def is_scanned(self) -> bool:
        is_on = {self.default_mode, *self.modes.values()} != {Mode.OFF}
        return is_on and any(each.action in ("mutate", "validate") for each in self.bindings)

    @property
    def is_enforced_everywhere(self) -> bool:
        return {self.default_mode, *self.modes.values()} == {Mode.ENFORCE}

    @property
    def default_mode(self) -> Mode:
        return self.mode_in(None)

    @property
    def modes(self) -> dict[str, str]:
        """Those that are set, by environment."""
        return {each.environment.name: each.mode for each in self.settings.all() if each.environment}

    def mode_in(self, environment_id: int | None) -> Mode:
        chosen = {each.environment_id: each.mode for each in self.settings.all()}
        return Mode(chosen.get(environment_id) or chosen.get(None) or self.declared_mode)


class Setting(models.Model):
    """A policy's mode in one environment or, with none, wherever no other setting reaches."""

    policy = models.ForeignKey(Policy, models.CASCADE, related_name="settings")
    environment = models.ForeignKey(Environment, models.CASCADE, null=True, related_name="+")
    mode = models.CharField(max_length=16, choices=MODES)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["policy", "environment"], name="one_mode_in_an_environment"),
            models.UniqueConstraint(fields=["policy"], condition=Q(environment=None), name="one_default_mode"),
        ]

    def __str__(self) -> str:
        return f"{self.mode} in {self.environment or 'every environment'}"


class Waiver(models.Model):
    """Until it expires, one object of one cluster is excused from a policy."""

    policy = models.ForeignKey(Policy, models.CASCADE, related_name="waivers")
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="waivers")
    kind = models.CharField(max_length=NAME_LENGTH)
    namespace = models.CharField(max_length=NAME_LENGTH, blank=True)
    name = models.CharField(max_length=NAME_LENGTH)
    reason = models.TextField()
    expires_at = models.DateTimeField(db_index=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = OnCluster.as_manager()

    class Meta:
        ordering = ["id"]
        verbose_name = "exception"

    def __str__(self) -> str:
        return f"{ObjectKey('', self.kind, self.namespace, self.name)} on {self.cluster}"

    def called(self, policy: str) -> modes.Waiver:
        """Return it as the engine takes it, where the policy goes by this name."""
        return modes.Waiver(policy, self.kind, self.namespace, self.name, self.expires_at)
