"""Forms that are built from a template's variables. A sensitive value is never sent out, and empty keeps it."""

from collections.abc import Mapping
from typing import Any

from django import forms

from apps.base.forms import ExactTextField, PageForm, UnechoedTextarea, text_area
from apps.projects.models import NAME_LENGTH
from pilotage.project.model import Template
from pilotage.project.resolved import Value
from pilotage.project.variables import Variable, template_variables

_TYPE_HINTS = {"number": "A number.", "boolean": "`true` or `false`.", "yaml": "YAML."}


def _widget(*, secret: bool, as_type: str | None, text: str, placeholder: str = "") -> forms.Widget:
    if secret:  # Not a password field, which would drop the line breaks of a key or a certificate.
        return UnechoedTextarea(2, placeholder)
    if as_type == "yaml" or "\n" in text:
        return text_area(5, placeholder)
    return forms.TextInput({"placeholder": placeholder, "spellcheck": "false", "autocomplete": "off"})


class OverrideForm(PageForm):
    def __init__(self, value: Value, **options: Any) -> None:
        super().__init__(auto_id=f"%s-of-{value.name}", **options)
        self.fields["value"] = ExactTextField(
            label=f"New value of {value.name}",
            required=value.is_secret,
            initial=value.shown,
            widget=_widget(secret=value.is_secret, as_type=value.as_type, text=value.shown),
            help_text=_TYPE_HINTS.get(value.as_type or "", ""),
        )


class InstanceForm(PageForm):
    """`own` are the instance's values so far, and `inherited` those of its cluster and its groups, masked."""

    name = forms.CharField(max_length=NAME_LENGTH, help_text="Unique in the cluster.")

    def __init__(
        self, template: Template, own: Mapping[str, str], inherited: Mapping[str, str], **options: Any
    ) -> None:
        super().__init__(**options)
        self._variables = template_variables(template)
        for variable in self._variables:
            self._add(variable, own.get(variable.name), inherited.get(variable.name))

    def _add(self, variable: Variable, own: str | None, inherited: str | None) -> None:
        kept = variable.sensitive and own is not None
        fallback = (variable.default if inherited is None else inherited) or ""
        required = variable.required and inherited is None and own is None
        hints = [_TYPE_HINTS.get(variable.as_type or "", "")]
        if kept:
            hints.append("Sensitive, so it is not shown. Leave it empty to keep it.")
        elif required:
            hints.append("Required: the template has no default.")
        elif inherited is not None:
            hints.append("Left empty, it takes the value of the cluster or its groups.")
        self.fields[f"value-{variable.name}"] = ExactTextField(
            label=variable.name,
            required=required,
            initial=None if variable.sensitive else own,
            show_hidden_initial=not variable.sensitive,
            widget=_widget(
                secret=variable.sensitive, as_type=variable.as_type, text=own or fallback, placeholder=fallback
            ),
            help_text=" ".join(hints).strip(),
        )
        if kept:
            self.fields[f"remove-{variable.name}"] = forms.BooleanField(
                label=f"Remove this instance's own {variable.name}", required=False
            )

    @property
    def changes(self) -> dict[str, str | None]:
        """What was edited since the form was opened. None stands for a value that the instance no longer sets."""
        changes: dict[str, str | None] = {}
        for variable in self._variables:
            field = f"value-{variable.name}"
            if field in self.changed_data or self.cleaned_data.get(f"remove-{variable.name}"):
                changes[variable.name] = self.cleaned_data[field] or None
        return changes
