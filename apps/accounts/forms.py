from datetime import datetime, timedelta

from django import forms
from django.utils import timezone

from apps.base.forms import PageForm


class TokenForm(PageForm):
    name = forms.CharField(max_length=100, help_text="What will use it, such as `ci`.")
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[(30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), (0, "Never")],
        coerce=int,
        initial=90,
    )

    @property
    def expires_at(self) -> datetime | None:
        days = self.cleaned_data["days"]
        return timezone.now() + timedelta(days=days) if days else None
