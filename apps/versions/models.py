"""Cells are an index of each cluster's version entries. Many cells share one lookup, and many lookups one host."""

from dataclasses import asdict
from fnmatch import fnmatchcase

from django.db import models
from django.db.models import Q

from apps.accounts.access import Place, Reach, ScopedQuerySet
from apps.accounts.models import User
from apps.base.claims import Claimable
from apps.clusters.models import Cluster, Environment, Instance
from apps.projects.models import NAME_LENGTH, Project
from pilotage.versions.listings import Listing, Want
from pilotage.versions.rules import Rule
from pilotage.versions.subjects import Subject


class Host(Claimable):
    """A registry or a chart server. One worker at a time asks it for all that is due."""

    name = models.CharField(max_length=300, unique=True)
    rests_until = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0, help_text="How many rests it has had in a row.")
    cause = models.TextField(blank=True, help_text="Why it rests.")

    def __str__(self) -> str:
        return self.name


class Lookup(models.Model):
    """What a repository holds, as certain credentials see it. A project without them gets a lookup of its own."""

    key = models.CharField(max_length=64, unique=True)
    host = models.ForeignKey(Host, models.CASCADE, related_name="lookups")
    kind = models.CharField(max_length=16)
    address = models.TextField()
    chart = models.TextField(blank=True)
    credentials = models.JSONField(default=list, help_text="Their ids.")

    found = models.JSONField(null=True, help_text="The last listing.")
    checked_at = models.DateTimeField(null=True, help_text="When it last ended, well or not.")
    succeeded_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return str(self.subject)

    @property
    def subject(self) -> Subject:
        return Subject(self.kind, self.address, self.chart)  # type: ignore[arg-type]  # It was a Subject's.

    @property
    def listing(self) -> Listing | None:
        return None if self.found is None else Listing.model_validate(self.found)


class CellQuerySet(ScopedQuerySet["Cell"]):
    project_lookup = "instance__cluster__project"
    environment_lookup = "instance__cluster__environment"

    def live(self) -> "CellQuerySet":
        return self.filter(instance__cluster__orphaned=False, instance__released=False)


class Cell(models.Model):
    """One version entry of one instance."""

    class Status(models.TextChoices):
        ERROR = "error", "Check failed"
        OUTDATED = "outdated", "Update available"
        UNCHECKED = "unchecked", "Not checked yet"
        CURRENT = "current", "Up to date"

    FAILED = ~Q(status=Status.CURRENT) & ~Q(message="")
    VERDICT = ("status", "latest", "value", "step", "moved", "leap", "beyond", "waiting", "message", "checked_at")

    instance = models.ForeignKey(Instance, models.CASCADE, related_name="cells")
    name = models.CharField(max_length=NAME_LENGTH)
    template = models.CharField(max_length=NAME_LENGTH)
    follows = models.TextField(blank=True)
    lookup = models.ForeignKey(Lookup, models.PROTECT, null=True, related_name="cells")
    settings = models.JSONField(help_text="The entry's rule, with the versions that were skipped in Pilotage.")

    running = models.TextField(blank=True, help_text="As last applied.")
    wanted = models.TextField(blank=True, help_text="As the next plan would apply it.")
    overridden = models.BooleanField(default=False)

    status = models.CharField(max_length=16, choices=Status, default=Status.UNCHECKED)
    latest = models.TextField(blank=True, help_text="The tag to be on.")
    value = models.TextField(blank=True, help_text="What a bump sets: that tag, with its digest if it is pinned.")
    step = models.CharField(max_length=8, blank=True, help_text="`major`, `minor`, `patch` or `digest`.")
    moved = models.BooleanField(default=False, help_text="The wanted tag no longer has the pinned digest.")
    leap = models.BooleanField(default=False, help_text="The step is so large that the tag may be a stray one.")
    beyond = models.TextField(blank=True, help_text="The newest version outside the constraint.")
    waiting = models.TextField(blank=True, help_text="A newer version that has not reached the minimum age.")
    message = models.TextField(blank=True)
    checked_at = models.DateTimeField(null=True)
    bumped = models.TextField(blank=True, help_text="The last value that a bump set, as against a hand-set override.")
    by_rule = models.TextField(blank=True, help_text="The last value that a rule set, which none sets again.")

    objects = CellQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        verbose_name = "version"
        constraints = [models.UniqueConstraint(fields=["instance", "name"], name="one_cell_for_an_entry")]

    def __str__(self) -> str:
        return f"{self.name} of {self.instance} on {self.cluster}"

    @property
    def cluster(self) -> Cluster:
        return self.instance.cluster

    @property
    def place(self) -> Place:
        return self.instance.place

    @property
    def failed(self) -> bool:
        """Whether its last lookup failed or was incomplete, even if a newer version is known all the same."""
        return self.status != self.Status.CURRENT and bool(self.message)

    @property
    def standing(self) -> str:
        """Its status, but that it is not up to date until it runs what is wanted."""
        return "pending" if self.status == self.Status.CURRENT and self.running != self.wanted else self.status

    @property
    def want(self) -> Want:
        return Want(self.wanted, Rule(**self.settings | {"skip": frozenset(self.settings["skip"])}))

    @staticmethod
    def settings_of(rule: Rule) -> dict[str, object]:
        return asdict(rule) | {"skip": sorted(rule.skip)}


class SkipQuerySet(ScopedQuerySet["Skip"]):
    project_lookup = "project"
    environment_lookup = "project__clusters__environment"


class Skip(models.Model):
    """A version that one entry of a template is never offered, on any cluster."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="skips")
    template = models.CharField(max_length=NAME_LENGTH)
    entry = models.CharField(max_length=NAME_LENGTH)
    version = models.CharField(max_length=NAME_LENGTH)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SkipQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "template", "entry", "version"], name="skipped_once")]

    def __str__(self) -> str:
        return f"{self.version} of {self.entry} in {self.template}"

    @property
    def place(self) -> Place:
        return Place(project_id=self.project_id)


class BumpRuleQuerySet(ScopedQuerySet["BumpRule"]):
    def _within(self, held: Reach) -> Q:
        """A rule shows to whoever has a part of what it may reach."""
        clusters = Cluster.objects.filter(Q(project__in=held.projects) | Q(environment__in=held.environments))
        in_project = Q(project=None) | Q(project__in=clusters.values("project"))
        in_environment = Q(environment=None) | Q(environment__in=clusters.values("environment"))
        reaches = in_project & in_environment & (Q(cluster=None) | Q(cluster__in=clusters))
        return reaches | Q(project__in=held.projects) if held.anywhere else Q(pk=None)


class BumpRule(models.Model):
    """Has Pilotage bump by itself. Each of `project`, `environment` and `cluster` that is set narrows it."""

    class Step(models.TextChoices):
        """Each takes in those before it."""

        DIGEST = "digest", "Only new digests"
        PATCH = "patch", "Patches"
        MINOR = "minor", "Minor versions and patches"
        MAJOR = "major", "Every new version"

    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="+")
    environment = models.ForeignKey(Environment, models.CASCADE, null=True, blank=True, related_name="+")
    cluster = models.ForeignKey(Cluster, models.CASCADE, null=True, blank=True, related_name="+")
    entries = models.CharField(max_length=NAME_LENGTH, default="*", help_text="Their names. `*` matches any text.")
    up_to = models.CharField(max_length=8, choices=Step)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BumpRuleQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        verbose_name = "bump rule"

    def __str__(self) -> str:
        entries = "" if self.entries == "*" else f" of {self.entries}"
        return f"{self.get_up_to_display().lower()}{entries} on {self.scope}"

    @property
    def scope(self) -> str:
        where = f"the environment {self.environment}" if self.environment else "every cluster"
        return str(self.cluster or (f"{where} of {self.project}" if self.project else where))

    @property
    def place(self) -> Place:
        return self.cluster.place if self.cluster else Place(self.project_id, self.environment_id)

    def covers(self, cell: Cell) -> bool:
        cluster = cell.cluster
        pairs = (
            (self.project_id, cluster.project_id),
            (self.environment_id, cluster.environment_id),
            (self.cluster_id, cluster.pk),
        )
        return all(own in (None, its) for own, its in pairs) and fnmatchcase(cell.name, self.entries)
