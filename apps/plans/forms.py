from datetime import datetime, timedelta

from django import forms
from django.utils import timezone

from apps.base.forms import PageForm
from apps.projects.models import NAME_LENGTH


class PauseForm(PageForm):
    reason = forms.CharField(help_text="So that others know when it is safe to resume.")
    hours = forms.TypedChoiceField(
        label="Until",
        choices=[(0, "Someone resumes it"), (1, "An hour from now"), (24, "A day from now"), (168, "A week from now")],
        coerce=int,
    )

    @property
    def expires_at(self) -> datetime | None:
        hours = self.cleaned_data["hours"]
        return timezone.now() + timedelta(hours=hours) if hours else None


class IgnoreRuleForm(PageForm):
    field = forms.CharField(
        max_length=1000, help_text="As drift shows it, such as `spec.replicas`. `*` matches any text."
    )
    kind = forms.CharField(required=False, max_length=NAME_LENGTH, help_text="Empty matches every kind.")
    namespace = forms.CharField(required=False, max_length=NAME_LENGTH, help_text="Empty matches every namespace.")
    name = forms.CharField(required=False, max_length=NAME_LENGTH, help_text="Empty matches every name.")
