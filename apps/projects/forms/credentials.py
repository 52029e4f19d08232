from typing import Any

from django import forms

from apps.base.forms import PageForm, PairsField, UnechoedTextarea, text_area
from apps.projects.models import NAME_LENGTH, Credential, Project

_WORDS = {"password": "the password or token", "headers": "the headers", "ssh_key": "the SSH key"}


class CredentialForm(PageForm):
    """A secret is never sent back to the browser. One that is left empty stays as it is."""

    name = forms.CharField(max_length=NAME_LENGTH)
    address = forms.CharField(
        help_text="Such as `github.com/acme` or `registry.example.com:5000`. It serves everything below this address."
    )
    projects = forms.ModelMultipleChoiceField(
        Project.objects.all(), label="Projects that may use it", required=False, widget=forms.CheckboxSelectMultiple
    )
    username = forms.CharField(required=False, widget=forms.TextInput({"autocomplete": "off"}))
    password = forms.CharField(
        label="Password or token", required=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )
    ssh_key = forms.CharField(
        label="SSH key",
        required=False,
        widget=UnechoedTextarea(3, "-----BEGIN OPENSSH PRIVATE KEY-----"),
        help_text="For git over SSH: a private key with no passphrase.",
    )
    known_hosts = forms.CharField(
        required=False, widget=text_area(2), help_text="With an SSH key: what `ssh-keyscan HOST` prints."
    )
    headers = PairsField(
        example="PRIVATE-TOKEN=…", help_text="For archives and chart repositories: `name=value` a line."
    )
    authority = forms.CharField(
        label="Certificate authority",
        required=False,
        widget=text_area(3, "-----BEGIN CERTIFICATE-----"),
        help_text="If the server's certificate is from a private one.",
    )
    token_host = forms.CharField(required=False, help_text="Only if a registry hands out its tokens on another host.")

    def __init__(self, stored: Credential | None, **options: Any) -> None:
        shown = [name for name in self.base_fields if name not in (*Credential.SECRET, "projects")]
        initial = (
            {name: getattr(stored, name) for name in shown} | {"projects": stored.projects.all()} if stored else {}
        )
        super().__init__(initial=initial, **options)
        self.fields["headers"].widget = UnechoedTextarea(2, "PRIVATE-TOKEN=…")
        if stored:
            self.fields["name"].disabled = True
        if stored and stored.holds:
            self.fields["remove"] = forms.MultipleChoiceField(
                label="It holds these secrets, which stay if left empty above",
                choices=[(name, f"Remove {_WORDS[name]}") for name in stored.holds],
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    @property
    def changes(self) -> dict[str, Any]:
        removed = self.cleaned_data.get("remove", ())
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if name not in ("name", "remove") and (value or name in removed or name not in Credential.SECRET)
        }
