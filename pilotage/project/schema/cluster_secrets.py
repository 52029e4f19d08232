"""A cluster's `secrets`: a list of Secrets to make or, in older projects, the settings of its secret stores."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Tag, model_validator

from pilotage.project.schema.base import Flag, Model


class BootstrapSecret(Model):
    """An Opaque Secret made from an environment variable, if the cluster lacks it."""

    name: str
    """The Secret's name."""
    env_var: str
    """The environment variable that holds the value."""
    namespace: str = "default"
    """The Secret's namespace."""
    key: str = "token"
    """The key that holds the value."""
    annotations: dict[str, str] = {}
    """The Secret's annotations."""


class StoreToken(Model):
    """Where the token for a secret store is kept."""

    type: Literal["1password", "doppler"]
    """The store that holds the token."""
    ref: str | None = None
    """For 1Password: `op://vault/item[/section]/field`."""
    project: str | None = None
    """For Doppler: the project."""
    config: str | None = None
    """For Doppler: the config."""
    secret: str | None = None
    """For Doppler: the secret's name."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.type == "1password" and self.ref is None:
            raise ValueError("needs ref")
        if self.type == "doppler" and None in (self.project, self.config, self.secret):
            raise ValueError("needs project, config and secret")
        return self


class OnePasswordStore(Model):
    vault: str
    """The vault of substitutions that name only an item."""
    service_account_token: StoreToken | None = None
    """Where the service account's token is kept."""


class DopplerClusterSecret(Model):
    """A Secret that gives the Doppler operator its token."""

    enabled: Flag = True
    """Whether the Secret is made."""
    namespace: str = "doppler-operator-system"
    """The Secret's namespace."""
    name: str = "doppler-token"
    """The Secret's name."""
    key: str = "serviceToken"
    """The key that holds the token."""
    annotations: dict[str, str] = {}
    """The Secret's annotations."""


class DopplerStore(Model):
    project: str | None = None
    """The project of substitutions that name none."""
    config: str | None = None
    """The config of substitutions that name none."""
    service_token: StoreToken | None = None
    """Where the service token is kept."""
    cluster_secret: DopplerClusterSecret | None = None
    """A Secret for the Doppler operator."""


class SecretStores(Model):
    onepassword: OnePasswordStore | None = None
    """Settings for 1Password."""
    doppler: DopplerStore | None = None
    """Settings for Doppler."""


def _era(value: Any) -> str:
    return "<stores>" if isinstance(value, dict | SecretStores) else "<list>"


ClusterSecrets = Annotated[
    Annotated[tuple[BootstrapSecret, ...], Tag("<list>")] | Annotated[SecretStores, Tag("<stores>")],
    Discriminator(_era),
]
