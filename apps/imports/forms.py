from typing import Any

from django import forms

from apps.base.forms import PageForm
from apps.clusters.binding import free_names
from apps.imports.models import Import
from apps.imports.naming import naming
from apps.projects.forms.sources import REF_KINDS
from apps.projects.models import NAME_LENGTH, Credential
from pilotage.importing.model import KINDS
from pilotage.sources import limits


class _CredentialChoice(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]  # Not generic at run time.
    def label_from_instance(self, obj: Credential) -> str:
        return f"{obj.name} ({obj.address})"


class _WithCredentials(PageForm):
    credentials = _CredentialChoice(
        Credential.objects.all(),
        label="Credentials to fetch with, which the project may then use",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        field = self.fields.pop("credentials")
        if Credential.objects.exists():
            self.fields["credentials"] = field


class ArchiveForm(PageForm):
    archive = forms.FileField(
        help_text=f"A tar.gz or zip of your folder, up to {limits.size(limits.MAX_ARCHIVE_BYTES)}. "
        "In a git checkout, `git archive -o mine.zip HEAD` makes one.",
    )


class RepositoryForm(_WithCredentials):
    url = forms.CharField(
        label="Repository",
        widget=forms.TextInput({"placeholder": "https://github.com/acme/fleet.git", "spellcheck": "false"}),
        help_text="An HTTPS or SSH address. It is only read.",
    )
    ref_kind = forms.ChoiceField(label="Read a", choices=REF_KINDS, initial="branch")
    ref = forms.CharField(label="Its name", required=False, help_text="With none, the default branch.")
    path = forms.CharField(
        label="Folder", required=False, help_text="With none, the whole repository, which is what Flux's paths need."
    )

    @property
    def git(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {"url": given["url"], "ref": {given["ref_kind"]: given["ref"]}, "path": given["path"]}


class ReadingForm(_WithCredentials):
    kind = forms.ChoiceField(
        label="Read it as", required=False, choices=[("", "whatever it looks like"), *KINDS.items()]
    )


class ChoicesForm(_WithCredentials):
    """A field for each cluster's name starts with a free one."""

    name = forms.CharField(label="Project name", max_length=NAME_LENGTH)
    versions = forms.MultipleChoiceField(required=False)
    all_versions = forms.BooleanField(required=False)
    overwrite = forms.BooleanField(label="Replace these files in the project", required=False)

    def __init__(self, row: Import, **options: Any) -> None:
        initial = {"name": row.name, "credentials": row.credentials.all(), **row.choices}
        super().__init__(initial=initial, **options)
        self._clusters = row.cluster_names
        self.fields["versions"].choices = [(each["key"], "") for each in row.found["offers"]]  # type: ignore[attr-defined]
        wanted = {name: row.choices.get("bind", {}).get(name, name) for name in self._clusters}
        offered = free_names(row.name, naming(self._clusters, wanted).names)
        for index, name in enumerate(self._clusters):
            self.fields[f"cluster_{index}"] = forms.CharField(
                label=f"Name for the cluster {name}",
                max_length=NAME_LENGTH,
                initial=offered.get(name, wanted[name]),
                help_text=f"Another project has a cluster {wanted[name]}." if name in offered else "",
            )

    @property
    def cluster_fields(self) -> list[forms.BoundField]:
        return [self[f"cluster_{index}"] for index in range(len(self._clusters))]

    @property
    def choices(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        names = {name: given.pop(f"cluster_{index}") for index, name in enumerate(self._clusters)}
        return given | {"bind": {name: alias for name, alias in names.items() if alias != name}}
