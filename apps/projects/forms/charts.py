from django import forms

from apps.base.forms import ExactTextField, PageForm, PairsField, text_area
from apps.projects.models import NAME_LENGTH


class ChartForm(PageForm):
    name = forms.CharField(max_length=NAME_LENGTH, help_text="The template's name in this project.")
    repository = forms.CharField(help_text="The URL of a Helm repository, or an `oci://` address.")
    chart = forms.CharField(required=False, help_text="Leave it empty if the `oci://` address ends with the chart.")
    version = forms.CharField(required=False, help_text="Leave it empty for the newest. Later ones show in Versions.")
    namespace = forms.CharField(required=False, help_text="A new template starts with `default`.")
    release = forms.CharField(
        required=False, help_text="Each instance's name, unless given. To adopt a running release, give its name."
    )
    values = ExactTextField(
        required=False,
        widget=text_area(10, "replicaCount: ${replicas}\n…"),
        help_text="What you would give `helm -f`. Each `${name}` in it becomes a variable.",
    )
    defaults = PairsField(
        example="replicas=2",
        help_text="One `name=value` a line. A variable with no default needs a value in every instance.",
    )
    sensitive = forms.CharField(
        label="Sensitive variables",
        required=False,
        help_text="Their names. Give each password a variable and name it here: plans and exports then mask it.",
    )

    def clean_sensitive(self) -> list[str]:
        return str(self.cleaned_data["sensitive"]).replace(",", " ").split()
