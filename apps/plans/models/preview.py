from django.db import models

from apps.accounts.access import Place, Reach, ScopedQuerySet
from apps.accounts.models import User
from apps.projects.models import Project, Revision


class PreviewQuerySet(ScopedQuerySet["Preview"]):
    def _within(self, held: Reach) -> models.Q:
        return models.Q(project__in=held.projects)


class Preview(models.Model):
    """What other files than the project's would do to its clusters. Each of its plans is only for reading."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="previews")
    kind = models.CharField(max_length=8, blank=True, help_text="`branch`, `tag` or `commit`; empty for an upload.")
    ref = models.TextField(blank=True)
    clusters = models.JSONField(default=list, help_text="The clusters asked for. Empty means all.")
    digest = models.CharField(max_length=64, blank=True, help_text="The blob that lists the files, once there are any.")
    origins = models.JSONField(default=list, help_text="As a revision's.")
    notices = models.JSONField(default=list, help_text="What the files would do that no plan shows.")
    error = models.TextField(blank=True)
    problems = models.JSONField(default=list, help_text="The errors of the files or, with none, their warnings.")

    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    due_at = models.DateTimeField(null=True, db_index=True, help_text="Set until its files have been read.")
    attempts = models.PositiveIntegerField(default=0)

    objects = PreviewQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"preview {self.pk}"

    @property
    def place(self) -> Place:
        return Place(project_id=self.project_id)

    @property
    def subject(self) -> str:
        return f"{self.kind} {self.ref}" if self.kind else "uploaded files"

    @property
    def revision(self) -> Revision:
        """Its files in the form that rendering takes. It is never saved."""
        return Revision(project=self.project, digest=self.digest, origins=self.origins)
