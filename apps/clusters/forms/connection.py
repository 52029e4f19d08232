from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from apps.base.forms import PageForm, UnechoedTextarea, uploaded_text
from pilotage.kube.kubeconfig import MAX_SIZE


def _rebuilt_field() -> forms.BooleanField:
    return forms.BooleanField(
        label="The cluster was rebuilt: accept its new identity",
        required=False,
        help_text="Otherwise, credentials that lead to another cluster than before are refused.",
    )


class ServiceAccountForm(PageForm):
    rebuilt = _rebuilt_field()


class KubeconfigForm(PageForm):
    pasted = forms.CharField(
        label="Kubeconfig",
        required=False,
        strip=False,
        widget=UnechoedTextarea(9, "apiVersion: v1\nkind: Config\n…"),
        help_text="`kubectl config view --flatten --minify` prints one. It is stored encrypted and never shown again.",
    )
    uploaded = forms.FileField(label="Or upload the file", required=False)
    rebuilt = _rebuilt_field()

    def clean_uploaded(self) -> str:
        too_large = "This file is too large for a kubeconfig. Make one with `--minify`."
        return uploaded_text(self.cleaned_data["uploaded"], MAX_SIZE, too_large)

    def clean(self) -> None:
        if self.errors:
            return
        pasted, uploaded = self.cleaned_data["pasted"], self.cleaned_data["uploaded"]
        if bool(pasted.strip()) == bool(uploaded):
            raise forms.ValidationError("Either paste a kubeconfig or upload one.")
        self.cleaned_data["kubeconfig"] = uploaded or pasted


class ContextForm(PageForm):
    def __init__(self, contexts: Sequence[str], servers: Mapping[str, str], **options: Any) -> None:
        super().__init__(**options)
        self.fields["context"] = forms.ChoiceField(
            label="The kubeconfig has several contexts. Only the one that you choose is kept.",
            choices=[(name, f"{name} ({servers[name]})" if name in servers else name) for name in contexts],
            widget=forms.RadioSelect,
        )
        self.fields["rebuilt"] = _rebuilt_field()
