"""Many mappings at once: from a store's path, a .env file, or an exported file."""

from django import forms

from apps.base.forms import ExactTextField, PageForm
from apps.secrets.forms.managers import picked
from apps.secrets.models import Connector


class _BulkForm(PageForm):
    connector = forms.ModelChoiceField(Connector.objects.all(), to_field_name="name", empty_label="Choose")
    provider = forms.CharField(required=False, widget=picked("provider", "Default"))


class PathForm(_BulkForm):
    prefix = "store"
    field_order = ["connector", "path", "provider"]

    path = ExactTextField(required=False, widget=picked("path"))


class DotenvForm(_BulkForm):
    prefix = "dotenv"
    field_order = ["connector", "file", "provider", "replace"]

    file = forms.FileField(label=".env file")
    replace = forms.BooleanField(
        required=False, label="Replace values that are stored already", help_text="The old ones cannot be brought back."
    )


class ImportForm(PageForm):
    file = forms.FileField()
