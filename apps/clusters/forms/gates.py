from datetime import datetime
from typing import Any

from django import forms

from apps.base.forms import PageForm, RowsForm
from apps.clusters.actions.gates import MAX_APPROVALS, Gates
from apps.clusters.models import Environment
from pilotage.fleet.schedule import DAYS, MAX_FREEZES, MAX_WINDOWS, Freeze, Window


class WallClockField(forms.DateTimeField):
    """A time with no zone, since each cluster reads it in its own."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")

    def clean(self, value: Any) -> datetime:
        moment: datetime = super().clean(value)
        return moment.replace(tzinfo=None)


class WindowForm(PageForm):
    days = forms.MultipleChoiceField(
        choices=[(day, day.title()) for day in DAYS], required=False, widget=forms.CheckboxSelectMultiple
    )
    start = forms.TimeField(label="From", widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    end = forms.TimeField(label="To", widget=forms.TimeInput({"type": "time"}, "%H:%M"))


class FreezeForm(PageForm):
    reason = forms.CharField(max_length=200)
    start = WallClockField(label="From")
    end = WallClockField(label="To")


class GatesForm(RowsForm):
    approvals = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_APPROVALS,
        help_text="How many people must approve a plan. Left empty it is one, unless a cluster applies by itself.",
    )
    author_counts = forms.BooleanField(
        label="The author of a change may approve it",
        required=False,
        help_text="An author is whoever asked for the plan, or uploaded, edited, bumped or promoted what is in it.",
    )

    def __init__(self, environment: Environment, **options: Any) -> None:
        initial = {"approvals": environment.approvals, "author_counts": environment.author_counts}
        super().__init__(initial=initial, **options)
        schedule = environment.schedule
        self.windows = self.rows("window", WindowForm, [dict(each) for each in schedule.windows], MAX_WINDOWS)
        self.freezes = self.rows("freeze", FreezeForm, [dict(each) for each in schedule.freezes], MAX_FREEZES)

    @property
    def gates(self) -> Gates:
        return {
            "approvals": self.cleaned_data["approvals"],
            "author_counts": self.cleaned_data["author_counts"],
            "windows": [Window(**fields) for fields in self.kept(self.windows)],
            "freezes": [Freeze(**fields) for fields in self.kept(self.freezes)],
        }
