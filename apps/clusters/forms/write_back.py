from collections.abc import Iterable

from django import forms

from apps.base.forms import PageForm


class IdsField(forms.Field):
    """The values of the ticked checkboxes."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Iterable[str] | None) -> list[int]:
        return [forms.IntegerField().clean(each) for each in value or ()]


class WriteBackForm(PageForm):
    overrides = IdsField(required=False)
    branch = forms.CharField(
        required=False,
        widget=forms.TextInput({"placeholder": "A new one under pilotage/", "aria-label": "Branch", "size": 30}),
    )
