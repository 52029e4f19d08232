from django import forms

from apps.base.forms import PageForm


class DeliveryForm(PageForm):
    namespace = forms.CharField(help_text="Where the identity provider runs.")
    secret = forms.CharField(
        required=False, label="Secret's name", help_text="Without one, pilotage-authelia or pilotage-authentik."
    )
