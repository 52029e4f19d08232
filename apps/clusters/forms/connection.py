from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from apps.base.forms import PageForm, UnechoedTextarea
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
        file = self.cleaned_data["uploaded"]
        if file is None:
            return ""
        if file.size > MAX_SIZE:
            raise forms.ValidationError("This file is too large for a kubeconfig. Make one with `--minify`.")
        try:
            return str(file.read(), "utf-8-sig")
        except UnicodeDecodeError:
            raise forms.ValidationError("This file is not UTF-8 text. Save it as UTF-8, or paste it.") from None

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
