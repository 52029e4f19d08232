from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from apps.base.forms import ExactTextField, PageForm, text_area, uploaded_text
from apps.clusters.models import Cluster, Environment
from apps.policies.models import Policy
from apps.policies.models.policy import MODES
from apps.projects.models import NAME_LENGTH
from pilotage.policy.assets import Options
from pilotage.policy.child.process import MAX_CODE_BYTES
from pilotage.policy.modes import Mode


class RuleForm(PageForm):
    name = forms.CharField(required=False, help_text="Lower-case letters, digits and hyphens.")
    text = ExactTextField(label="Rule", widget=text_area(18), help_text="YAML, with expressions in CEL.")
    objects = ExactTextField(
        label="Objects", required=False, widget=text_area(18), help_text="YAML or JSON. They are not stored."
    )

    @property
    def boxes(self) -> list[forms.BoundField]:
        return [self["text"], self["objects"]]

    @property
    def naming(self) -> list[forms.BoundField]:
        return [self["name"]] if "name" in self.fields else []


class ModuleForm(PageForm):
    name = forms.CharField(help_text="Lower-case letters, digits and hyphens.")
    code = ExactTextField(required=False, widget=text_area(20), help_text="`pilotage policy init` writes an example.")
    uploaded = forms.FileField(label="Or upload the file", required=False)
    mode = forms.TypedChoiceField(
        label="New capabilities start as",
        choices=MODES,
        coerce=Mode,
        initial=Mode.AUDIT,
        help_text="An audit blocks and changes nothing, and shows what would fail.",
    )
    discard = forms.BooleanField(label="Discard the modes and exceptions of capabilities that are gone", required=False)

    def clean_uploaded(self) -> str:
        too_large = f"This file is larger than {MAX_CODE_BYTES // 1024} KiB. Split the module in two."
        return uploaded_text(self.cleaned_data["uploaded"], MAX_CODE_BYTES, too_large)

    @property
    def chosen_code(self) -> str:
        return str(self.cleaned_data["uploaded"] or self.cleaned_data["code"])


class ModesForm(PageForm):
    def __init__(self, policy: Policy, environments: QuerySet[Environment], **options: Any) -> None:
        super().__init__(**options)
        self._places: dict[str, Environment | None] = {"default": None} | {f"in_{e.pk}": e for e in environments}
        chosen = {each.environment_id: each.mode for each in policy.settings.all()}
        for name, environment in self._places.items():
            unset = "As by default" if environment else f"As it was written: {policy.declared_mode}"
            self.fields[name] = forms.TypedChoiceField(
                label=f"In {environment}" if environment else "By default",
                choices=[("", unset), *MODES],
                coerce=Mode,
                empty_value=None,
                required=False,
                initial=chosen.get(environment.pk if environment else None),
            )

    @property
    def modes(self) -> dict[Environment | None, Mode | None]:
        return {environment: self.cleaned_data[name] for name, environment in self._places.items()}


class ClustersForm(PageForm):
    clusters = forms.ModelMultipleChoiceField(
        Cluster.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one cluster."},
    )

    def __init__(self, clusters: QuerySet[Cluster], **options: Any) -> None:
        super().__init__(**options)
        fields: dict[str, Any] = self.fields
        fields["clusters"].queryset = clusters


class ModuleInstallationForm(ClustersForm):
    image = forms.CharField(help_text="Pilotage's own, built from its Dockerfile, under a name that the cluster pulls.")
    namespace = forms.CharField(initial=Options.model_fields["namespace"].default)
    replicas = forms.IntegerField(initial=Options.model_fields["replicas"].default, max_value=100)
    pull_secret = forms.CharField(required=False, help_text="The name of a Secret in that namespace.")
    env_secret = forms.CharField(
        label="Secret for the environment", required=False, help_text="Its keys become variables in the pods."
    )
    rotate = forms.BooleanField(label="Make a new token and authority where it is installed", required=False)

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name in Options.model_fields}


class ExceptionForm(PageForm):
    cluster = forms.ModelChoiceField(Cluster.objects.none(), to_field_name="name")
    kind = forms.CharField(max_length=NAME_LENGTH, help_text="A workload's exception covers its pods too.")
    namespace = forms.CharField(required=False, help_text="Empty for an object that has none.")
    name = forms.CharField(max_length=NAME_LENGTH)
    reason = forms.CharField(help_text="It is recorded, and shown beside the exception.")
    days = forms.TypedChoiceField(
        label="Expires in",
        choices=[(1, "A day"), (7, "A week"), (30, "30 days"), (365, "A year")],
        coerce=int,
        initial=7,
    )

    def __init__(self, clusters: QuerySet[Cluster], **options: Any) -> None:
        super().__init__(**options)
        fields: dict[str, Any] = self.fields
        fields["cluster"].queryset = clusters

    @property
    def expires_at(self) -> datetime:
        return timezone.now() + timedelta(days=self.cleaned_data["days"])
