"""A cluster's `sign_in`: where the configuration that its kustomizations' `auth` yields is delivered."""

from typing import Literal

from pydantic import Field

from pilotage.project.schema.base import Model, Namespace
from pilotage.project.schema.cluster_secrets import SecretName

AccessPolicy = Literal["bypass", "one_factor", "two_factor", "deny"]


class Delivery(Model):
    namespace: Namespace | None = None
    """The identity provider's namespace. With it, plans deliver the configuration there as a Secret."""
    secret: SecretName | None = None
    """The Secret's name, if not `pilotage-authelia` or `pilotage-authentik`."""


class AutheliaDelivery(Delivery):
    default_policy: AccessPolicy = "two_factor"
    """The policy for requests that no rule matches."""


class SignIn(Model):
    authelia: AutheliaDelivery = Field(default_factory=AutheliaDelivery)
    """Settings for Authelia's configuration."""
    authentik: Delivery = Field(default_factory=Delivery)
    """Settings for the Authentik blueprint."""

    def delivery(self, provider: str) -> tuple[str, str] | None:
        """Return the namespace and the name of a provider's Secret, if plans deliver one."""
        own = {"authelia": self.authelia, "authentik": self.authentik}.get(provider)
        return (own.namespace, own.secret or f"pilotage-{provider}") if own and own.namespace else None
