"""Instance and node rows are an index of the project's current revision, with what was last applied and seen."""

from typing import Self

from django.db import models
from django.db.models import Exists, F, OuterRef

from apps.accounts.access import Place, ScopedQuerySet
from apps.accounts.models import User
from apps.base.errors import ConflictError
from apps.base.fields import EncryptedJSONField
from apps.projects.models import NAME_LENGTH, Project, Revision, Template
from pilotage.fleet.schedule import Schedule
from pilotage.policy.instances import MODULE_PREFIX, RULE_PREFIX
from pilotage.project.own_instances import NODES, SIGN_IN
from pilotage.project.secret_instances import is_secret_instance

# Statuses of a plan. Plans lie in a layer above, so their own constants are out of reach.
APPLYING, BLOCKED = "applying", "blocked"


class Health(models.TextChoices):
    HEALTHY = "healthy"
    PROGRESSING = "progressing"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Drift(models.TextChoices):
    NONE = "none"
    DRIFTED = "drifted"
    UNKNOWN = "unknown"


class EnvironmentQuerySet(ScopedQuerySet["Environment"]):
    project_lookup = "clusters__project"
    environment_lookup = "pk"


class Environment(models.Model):
    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    description = models.TextField(blank=True)

    approvals = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="How many people must approve. Unset: one, unless a cluster applies by itself."
    )
    author_counts = models.BooleanField(default=True, help_text="Whether those who made a change may approve it.")
    times = models.JSONField(default=dict, blank=True, help_text="Its deploy `windows` and `freezes`.")

    objects = EnvironmentQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> Place:
        return Place(environment_id=self.pk)

    @property
    def schedule(self) -> Schedule:
        return Schedule.model_validate(self.times)

    @property
    def needs_people(self) -> bool:
        """Whether its gates keep its clusters from applying by themselves."""
        return self.approvals is not None or not self.author_counts


class ClusterQuerySet(ScopedQuerySet["Cluster"]):
    project_lookup = "project"
    environment_lookup = "environment"

    def with_pending(self) -> Self:
        """Work out `pending` for every row in the same query."""
        return self.annotate(any_pending=Exists(Instance.objects.filter(cluster=OuterRef("pk")).pending()))


class Cluster(models.Model):
    class ApplyMode(models.TextChoices):
        REVIEW = "review", "Review every plan"
        AUTOMATIC = "automatic", "Apply by itself"

    class DriftMode(models.TextChoices):
        REPORT = "report", "Report drift"
        REPAIR = "repair", "Repair drift"

    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    project = models.ForeignKey(Project, models.PROTECT, related_name="clusters")
    declared_name = models.CharField(max_length=NAME_LENGTH, help_text="Its name in the project's files.")
    orphaned = models.BooleanField(default=False, help_text="It has left its project. Nothing in it is deleted.")
    environment = models.ForeignKey(Environment, models.PROTECT, null=True, blank=True, related_name="clusters")
    declared_environment = models.CharField(
        max_length=NAME_LENGTH, blank=True, help_text="What its file says. A change there waits for an admin."
    )
    description = models.TextField(blank=True)
    region = models.TextField(blank=True)
    timezone = models.TextField(blank=True)
    held_timezone = models.TextField(  # noqa: DJ001  Empty text is a time zone too: UTC.
        null=True, blank=True, help_text="The one that gates go by, while a change in its file waits for an admin."
    )
    labels = models.JSONField(default=dict, blank=True)
    pinned_revision = models.ForeignKey(
        Revision, models.RESTRICT, null=True, blank=True, related_name="+", help_text="Unset, it follows its project."
    )
    identity = models.JSONField(null=True, help_text="Remembered on first contact; other clusters are then refused.")

    apply_mode = models.CharField(
        max_length=16, choices=ApplyMode, blank=True, help_text="Empty until it is chosen, which is as `review`."
    )
    drift_mode = models.CharField(max_length=16, choices=DriftMode, default=DriftMode.REPORT)
    inputs_version = models.PositiveBigIntegerField(default=1, help_text="Raising it asks for a plan.")
    planned_version = models.PositiveBigIntegerField(default=0, help_text="The last that a plan was requested for.")

    health = models.CharField(max_length=16, choices=Health, default=Health.UNKNOWN)
    drift = models.CharField(max_length=16, choices=Drift, default=Drift.UNKNOWN)
    checked_at = models.DateTimeField(null=True, blank=True, help_text="When the last check ended, well or not.")
    check_error = models.TextField(blank=True)
    check_due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ClusterQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "declared_name"], name="cluster_bound_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> Place:
        return Place(self.project_id, self.environment_id)

    @property
    def pending(self) -> bool:
        """Whether its inputs differ from what was applied."""
        annotated: bool | None = getattr(self, "any_pending", None)
        return self.instances.all().pending().exists() if annotated is None else annotated

    @property
    def applies_by_itself(self) -> bool:
        return self.apply_mode == self.ApplyMode.AUTOMATIC and not (self.environment and self.environment.needs_people)

    @property
    def revision(self) -> Revision | None:
        """The files that it should run."""
        return self.pinned_revision or self.project.revision

    @property
    def gate_timezone(self) -> str:
        return self.timezone if self.held_timezone is None else self.held_timezone

    @property
    def connected(self) -> bool:
        return hasattr(self, "connection")

    @property
    def environment_differs(self) -> bool:
        """Whether its file names another environment than the one that it is in."""
        return self.declared_environment != (self.environment.name if self.environment else "")

    def ask_for_plan(self) -> None:
        """Call this in the transaction that changes the inputs."""
        Cluster.objects.filter(pk=self.pk).update(inputs_version=F("inputs_version") + 1)

    def require_no_apply(self) -> None:
        if Cluster.objects.filter(pk=self.pk, plans__status=APPLYING).exists():
            raise ConflictError(
                f"A plan is being applied to {self}. Wait for it to end, or cancel it.", code="cluster_busy"
            )


class Connection(models.Model):
    """How a cluster is reached, and how the last test of it went."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="connection")
    credentials = EncryptedJSONField(editable=False)
    server = models.TextField()
    context = models.TextField(blank=True)
    method = models.TextField(help_text="How Pilotage signs in, such as a token or a client certificate.")
    version = models.TextField(blank=True)
    username = models.TextField(blank=True)
    missing_rights = models.JSONField(default=list)
    error = models.TextField(blank=True)
    tested_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.server


class InstanceQuerySet(ScopedQuerySet["Instance"]):
    project_lookup = "cluster__project"
    environment_lookup = "cluster__environment"

    def pending(self) -> Self:
        managed = self.filter(cluster__orphaned=False, released=False)
        return managed.exclude(inputs_digest=F("applied_digest"), rotated=False)


class Instance(models.Model):
    """A template on a cluster. The row of a removed instance stays until nothing of it is left in the inventory."""

    # What `applied_digest` holds from a plan's first write to its last, so that half an apply is always pending.
    PARTLY_APPLIED = "partly"

    class State(models.TextChoices):
        ENABLED = "enabled"
        DISABLED = "disabled"
        REMOVED = "removed"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="instances")
    name = models.CharField(max_length=NAME_LENGTH)
    template = models.ForeignKey(Template, models.SET_NULL, null=True, related_name="instances")
    state = models.CharField(max_length=16, choices=State, default=State.ENABLED)
    position = models.PositiveIntegerField(default=0, help_text="Dependencies come first.")
    depends_on = models.JSONField(default=list, help_text="The names of other instances.")
    inputs_digest = models.CharField(max_length=64, blank=True, help_text="Empty unless it is enabled.")
    authors = models.JSONField(default=list, help_text="The ids of those who made its latest changes.")
    released = models.BooleanField(default=False, help_text="Its objects run on unmanaged, and plans pass it by.")

    applied_snapshot = models.ForeignKey("Snapshot", models.RESTRICT, null=True, related_name="+")
    applied_digest = models.CharField(max_length=64, blank=True)
    applied_at = models.DateTimeField(null=True)
    applied_secrets = models.JSONField(default=dict, help_text="Each secret's fingerprint, by its mark.")
    rotated = models.BooleanField(default=False, help_text="A secret has changed in its store since it was applied.")
    writes_version = models.PositiveBigIntegerField(default=0, help_text="Raised by each plan that writes to it.")

    health = models.CharField(max_length=16, choices=Health, default=Health.UNKNOWN)
    health_message = models.TextField(blank=True)
    drift = models.CharField(max_length=16, choices=Drift, default=Drift.UNKNOWN)

    objects = InstanceQuerySet.as_manager()

    class Meta:
        ordering = ["cluster_id", "position", "name"]
        constraints = [models.UniqueConstraint(fields=["cluster", "name"], name="instance_name_in_cluster")]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> Place:
        return self.cluster.place

    @property
    def is_secret(self) -> bool:
        """Whether it is one Secret that Pilotage makes, and has no template."""
        return is_secret_instance(self.name)

    @property
    def is_policy(self) -> bool:
        """Whether it installs a rule or a module. A project's own instance has a template, whatever its name."""
        return self.template_id is None and self.name.startswith((RULE_PREFIX, MODULE_PREFIX))

    @property
    def is_nodes(self) -> bool:
        return self.name == NODES

    @property
    def is_sign_in(self) -> bool:
        return self.name in SIGN_IN.values()

    @property
    def is_ours(self) -> bool:
        """Whether Pilotage makes it, so that it is in no cluster's file."""
        return self.is_secret or self.is_policy or self.is_nodes or self.is_sign_in

    @property
    def pending(self) -> bool:
        differs = self.inputs_digest != self.applied_digest or self.rotated
        return differs and not (self.released or self.cluster.orphaned)

    def require_no_policy(self) -> None:
        if self.is_policy:
            raise ConflictError(f"{self} installs a policy. An admin changes or removes it on the Policies page.")


class Override(models.Model):
    """A value set in Pilotage, above the project's own."""

    instance = models.ForeignKey(Instance, models.CASCADE, related_name="overrides")
    variable = models.CharField(max_length=NAME_LENGTH)
    value = EncryptedJSONField(editable=False)
    set_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    set_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["variable"]
        constraints = [models.UniqueConstraint(fields=["instance", "variable"], name="one_override_for_a_variable")]

    def __str__(self) -> str:
        return self.variable


class Node(models.Model):
    """A node as the project declares it, with its profile merged in."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="nodes")
    name = models.CharField(max_length=NAME_LENGTH)
    role = models.CharField(max_length=32)
    address = models.TextField()
    profile = models.TextField(blank=True)
    label_prefix = models.TextField(blank=True, help_text="Empty in a row that an earlier release indexed.")
    labels = models.JSONField(default=dict)
    taints = models.JSONField(default=list)
    annotations = models.JSONField(default=dict)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["cluster", "name"], name="node_name_in_cluster")]

    def __str__(self) -> str:
        return self.name


class LiveNode(models.Model):
    """A node as a check last saw it, whether or not it is declared."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="live_nodes")
    name = models.CharField(max_length=NAME_LENGTH)
    ready = models.BooleanField()
    unschedulable = models.BooleanField()
    version = models.TextField(blank=True, help_text="Its kubelet's.")
    marks = EncryptedJSONField(help_text="Its labels, taints and annotations, each named as drift shows it.")
    ours = models.JSONField(default=list, help_text="The names of those that Pilotage set.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["cluster", "name"], name="live_node_name_in_cluster")]

    def __str__(self) -> str:
        return self.name


class NodeReading(models.Model):
    """When a cluster's nodes were last read, and why the last attempt failed, if it did."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="+")
    read_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"The nodes of {self.cluster}"


class Snapshot(models.Model):
    """The frozen inputs and rendered objects of an instance."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="snapshots")
    instance_name = models.CharField(max_length=NAME_LENGTH)
    inputs_digest = models.CharField(max_length=64)
    capabilities = models.CharField(
        max_length=64, blank=True, help_text="Names the cluster's APIs, if a chart saw them."
    )
    revision = models.ForeignKey(Revision, models.RESTRICT, related_name="snapshots")
    content = models.CharField(max_length=64, help_text="The blob that holds the inputs and names the objects' blobs.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "instance_name", "inputs_digest", "capabilities"], name="one_snapshot_of_a_render"
            )
        ]

    def __str__(self) -> str:
        return f"{self.instance_name} at {self.inputs_digest[:10]}"
