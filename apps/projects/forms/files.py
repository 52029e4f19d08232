from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from apps.base.forms import ExactTextField, PageForm, PairsField, text_area
from apps.projects.models import NAME_LENGTH
from pilotage.sources import limits

PASTED_FILE = "manifests.yaml"


class DescriptionForm(PageForm):
    description = forms.CharField(required=False)


class ProjectForm(DescriptionForm):
    name = forms.CharField(max_length=NAME_LENGTH)

    field_order = ["name"]


class UploadForm(PageForm):
    archive = forms.FileField(
        help_text=f"A tar.gz or zip of the folder that holds `kustodian.yaml`, up to "
        f"{limits.size(limits.MAX_ARCHIVE_BYTES)}. It replaces all the project's files.",
    )
    message = forms.CharField(required=False, help_text="What changed, for the project's history.")
    bind = PairsField(
        label="Other names for clusters",
        example="production=shop-production",
        help_text="On the left, a cluster's name in the files; on the right, its name in Pilotage. "
        "Choose the archive again to upload it with these names.",
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if not self.data.get("bind"):
            self.fields["bind"].widget = forms.HiddenInput()

    def offer(self, clusters: Iterable[Mapping[str, str]]) -> None:
        """Fill in a free name for each cluster whose own is taken."""
        names = self.cleaned_data["bind"] | {each["name"]: each["suggestion"] for each in clusters}
        self.data = {"message": self.cleaned_data["message"], "bind": names}
        self.fields["bind"].widget = self.base_fields["bind"].widget


class FileForm(PageForm):
    path = forms.CharField(max_length=limits.MAX_PATH_LENGTH, help_text="From the project's root.")
    content = ExactTextField(required=False, widget=text_area(26))
    opened = forms.CharField(required=False, widget=forms.HiddenInput)


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class ManifestFilesField(forms.Field):
    """Uploaded files, as their content by name."""

    widget = SeveralFilesInput

    def to_python(self, value: Iterable["UploadedFile[bytes]"] | None) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        for file in value or ():
            if (file.size or 0) > limits.MAX_FILE_BYTES:
                raise forms.ValidationError(f"{file} is larger than {limits.size(limits.MAX_FILE_BYTES)}. Split it.")
            if str(file) in files:
                raise forms.ValidationError(f"Two files are named {file}. Rename one of them.")
            files[str(file)] = file.read()
        return files


class TemplateForm(PageForm):
    name = forms.CharField(max_length=NAME_LENGTH)
    pasted = ExactTextField(
        label="Manifests",
        required=False,
        widget=text_area(14, "apiVersion: apps/v1\nkind: Deployment\n…"),
        help_text="Kubernetes YAML, with `---` between objects. Each `${name}` in it becomes a variable.",
    )
    uploaded = ManifestFilesField(label="Or upload files", required=False)
    namespace = forms.CharField(
        required=False, help_text="For objects that name none. A new template starts with `default`."
    )
    defaults = PairsField(
        example="replicas=2",
        help_text="One `name=value` a line. A variable with no default needs a value in every instance.",
    )

    def clean(self) -> None:
        pasted, uploaded = self.cleaned_data.get("pasted", ""), self.cleaned_data.get("uploaded")
        if self.errors:
            return
        if bool(pasted.strip()) == bool(uploaded):
            raise forms.ValidationError("Either paste the manifests or upload them.")
        self.cleaned_data["manifests"] = uploaded or {PASTED_FILE: pasted.encode()}
