from typing import Any, Self

from django import forms
from django.db.models import QuerySet

from apps.base.forms import PageForm, PairsField
from apps.clusters.models import Cluster, Environment
from apps.clusters.values import cluster_values
from apps.projects.models import NAME_LENGTH, Project, Revision
from pilotage.secrets.masking import MASK


class ClusterForm(PageForm):
    """What a cluster's file says."""

    description = forms.CharField(required=False)
    environment = forms.CharField(
        required=False,
        max_length=NAME_LENGTH,
        help_text="Such as `production`. Roles can be granted for it, so a later change waits for an admin.",
    )
    region = forms.CharField(required=False, max_length=NAME_LENGTH)
    timezone = forms.CharField(
        label="Time zone",
        required=False,
        max_length=NAME_LENGTH,
        help_text="Such as `Europe/Paris`, for deploy windows.",
    )
    labels = PairsField(example="team=shop", help_text="One `name=value` a line.")
    values = PairsField(
        example="domain=example.com",
        help_text=f"For every instance on the cluster, one `name=value` a line. A value left as `{MASK}` is kept.",
    )

    @classmethod
    def of(cls, cluster: Cluster, **binding: Any) -> Self:
        # A value that would not come back from a line of text unchanged is masked too, which keeps it.
        values = {name: text if _fits_a_line(text) else MASK for name, text in cluster_values(cluster).items()}
        initial = {name: getattr(cluster, name) for name in ("description", "region", "timezone", "labels")}
        form = cls(**binding, initial={**initial, "environment": cluster.declared_environment, "values": values})
        for field in form.fields.values():  # So that a field left alone never undoes someone else's edit.
            field.show_hidden_initial = True
        return form

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data if name in ClusterForm.base_fields}


def _fits_a_line(text: str) -> bool:
    return text == text.strip() and len(text.splitlines()) <= 1


class NewClusterForm(ClusterForm):
    name = forms.CharField(max_length=NAME_LENGTH, help_text="Unique among all projects.")

    field_order = ["project", "name"]

    def __init__(self, projects: QuerySet[Project], **options: Any) -> None:
        super().__init__(**options)
        self.fields["project"] = forms.ModelChoiceField(projects, to_field_name="name", empty_label=None)
        self.order_fields(self.field_order)


class EnvironmentForm(PageForm):
    environment = forms.CharField(
        required=False,
        max_length=NAME_LENGTH,
        help_text="It decides whose roles reach this cluster. A new name creates one; empty means none.",
    )

    @property
    def existing(self) -> Environment | None:
        return Environment.objects.filter(name=self.cleaned_data["environment"]).first()


class AutomationForm(PageForm):
    apply_mode = forms.ChoiceField(
        label="When the project or a value changes",
        widget=forms.RadioSelect,
        choices=[
            (Cluster.ApplyMode.REVIEW, "Review every plan: nothing is written until someone approves it."),
            (Cluster.ApplyMode.AUTOMATIC, "Apply by itself: only a change that needs confirming waits for someone."),
        ],
    )
    drift_mode = forms.ChoiceField(
        label="When something else changes the cluster",
        widget=forms.RadioSelect,
        choices=[
            (Cluster.DriftMode.REPORT, "Report drift, and leave it."),
            (Cluster.DriftMode.REPAIR, "Repair drift: put back what was applied, with no review."),
        ],
    )

    @classmethod
    def of(cls, cluster: Cluster, **binding: Any) -> Self:
        initial = {"apply_mode": cluster.apply_mode or Cluster.ApplyMode.REVIEW, "drift_mode": cluster.drift_mode}
        return cls(**binding, initial=initial)


class PinForm(PageForm):
    def __init__(self, cluster: Cluster, *, may_choose: bool, **options: Any) -> None:
        super().__init__(**options)
        self._cluster = cluster
        if may_choose:
            hint = "Its number. Left empty, it is the one that the cluster runs."
            self.fields["revision"] = forms.IntegerField(
                required=False, min_value=1, max_value=2**31 - 1, help_text=hint
            )
        if cluster.pinned_revision and cluster.pinned_revision.hotfix_of_id:
            self.fields["drop_hotfix"] = forms.BooleanField(label="Drop its hotfix, if need be", required=False)

    def clean_revision(self) -> Revision | None:
        number = self.cleaned_data["revision"]
        revision = self._cluster.project.revisions.filter(number=number).first() if number else None
        if number and revision is None:
            raise forms.ValidationError(f"{self._cluster.project} has no revision {number}.")
        return revision
