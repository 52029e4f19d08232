"""A template's variables: substitutions of every type, and version entries."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    Tag,
    model_validator,
)

from pilotage.project.scalars import typed
from pilotage.project.schema.base import Flag, Matches, Model, Name, Period

AsType = Literal["string", "number", "boolean", "yaml"]
OnePasswordRef = Annotated[str, Matches(r"op://[^/]+(/[^/]+){2,3}", "op://vault/item[/section]/field")]

# Types whose value is in the project. Any other type reads a secret store, or belongs to a plugin.
PLAIN_TYPES = ("generic", "namespace", "version", "helm")
BUILT_IN_TYPES = (*PLAIN_TYPES, "1password", "doppler", "vault", "aws-secrets", "sops", "kubernetes")


class ImageRegistry(Model):
    image: str
    """The image, such as `redis` or `ghcr.io/stefanprodan/podinfo`."""
    type: Literal["dockerhub", "ghcr"] | None = None
    """The kind of registry."""


class HelmChart(Model):
    chart: str
    """The chart's name."""
    repository: Annotated[str, Matches(r"[A-Za-z][A-Za-z0-9+.-]*://\S+", "a URL")] | None = None
    """The URL of a chart repository."""
    oci: Annotated[str, Matches(r"oci://\S+", "an address that starts with oci://")] | None = None
    """The `oci://` address of a registry that holds the chart."""

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        if self.repository is None and self.oci is None:
            raise ValueError("needs repository or oci")
        return self


class Declaration(Model):
    keeps_empty: ClassVar[frozenset[str]] = frozenset({"default"})

    name: Name
    """The variable's name. Manifests use it as `${name}`."""
    default: str | None = Field(default=None, repr=False)
    """The value when the cluster gives none. Without a default, every instance needs a value."""
    as_type: AsType | None = Field(default=None, alias="as")
    """The type of a field that is only this variable. Only `yaml` gives a list or a map."""
    sensitive: Flag = False
    """Mask the value like a secret's."""


class Versioned(Declaration):
    constraint: str | None = None
    """The versions to accept, as an npm range such as `^1.2`."""
    tag_pattern: str | None = None
    """A regular expression that tags must match."""
    exclude_prerelease: Flag = True
    """Leave out versions such as `1.2.0-rc.1`."""
    pin_digest: Flag = False
    """Give an image's tag with its digest, and notice when the tag moves."""
    minimum_age: Period | None = None
    """How old a version must be before it is offered, such as `3d`."""
    skip: tuple[str, ...] = ()
    """Versions that are never offered."""
    registry: ImageRegistry | None = None
    """The image whose tags are followed."""
    helm: HelmChart | None = None
    """The chart whose versions are followed."""


class VersionEntry(Versioned):
    """A variable that follows an image or a chart. Every kustomization of the template receives it."""

    file: str | None = None
    """A YAML file that has the version as a literal, from the template's folder."""
    path: str | None = None
    """Where in `file` the tag or the whole image stands, such as `spec.template.spec.containers[name=app].image`."""

    @model_validator(mode="after")
    def _follows_something(self) -> Self:
        if (self.file is None) != (self.path is None):
            raise ValueError("needs both file and path, or neither")
        if self.file and self.default is not None:
            raise ValueError("takes its value from its file, so it cannot have a default")
        if self.registry is None and self.helm is None and self.file is None:
            raise ValueError("needs registry or helm")
        return self


class GenericSubstitution(Declaration):
    """A plain value."""

    type: Literal["generic", "namespace"] = "generic"
    """The value of a `namespace` must be a DNS label."""
    secret: str | None = Field(default=None, repr=False)
    """Has no effect. To mask a value, use `sensitive`."""
    preserve_case: Flag = False
    """Has no effect."""


class VersionSubstitution(Versioned):
    """The version of an image or a chart, for one kustomization."""

    type: Literal["version", "helm"]
    """`version` follows an image, `helm` a chart."""


class StoreSubstitution(Declaration):
    connector: str | None = None
    """The connector that reads it, if not the cluster's."""


class OnePasswordSubstitution(StoreSubstitution):
    """A secret in 1Password."""

    type: Literal["1password"]
    """The secret store."""
    ref: OnePasswordRef | None = None
    """A reference: `op://vault/item[/section]/field`."""
    item: str | None = None
    """An item in the cluster's vault."""
    section: str | None = None
    """A section of the item."""
    field: str | None = None
    """A field of the item."""

    @model_validator(mode="after")
    def _names_a_field(self) -> Self:
        if self.ref is None and (self.item is None or self.field is None):
            raise ValueError("needs ref, or both item and field")
        return self


class DopplerSubstitution(StoreSubstitution):
    """A secret in Doppler."""

    type: Literal["doppler"]
    """The secret store."""
    secret: str
    """The secret's name."""
    project: str | None = None
    """The Doppler project, if not the cluster's."""
    config: str | None = None
    """The Doppler config, if not the cluster's."""


class VaultSubstitution(StoreSubstitution):
    """A secret in Vault or OpenBao."""

    type: Literal["vault"]
    """The secret store."""
    path: str
    """The secret's path, after the cluster's `mount` and `prefix`. With a leading `/`, all of it from the mount on."""
    key: str | None = None
    """The key in the secret, if not the variable's name."""
    version: str | None = None
    """A version in a KV 2 engine, if not the latest."""


class AwsSubstitution(StoreSubstitution):
    """A secret in AWS Secrets Manager."""

    type: Literal["aws-secrets"]
    """The secret store."""
    secret: str
    """The secret's name, after the cluster's `prefix`, or its ARN."""
    key: str | None = None
    """A key of the JSON object in the secret. Without it, the whole secret."""
    version: str | None = None
    """A stage or a version id, if not AWSCURRENT."""


class SopsSubstitution(StoreSubstitution):
    """A value in a file of the project that SOPS encrypted."""

    type: Literal["sops"]
    """The secret store."""
    file: str | None = None
    """The file, if not the cluster's: from the template's folder or, with a leading `/`, from the project's root."""
    key: str | None = None
    """The key in the file, if not the variable's name."""


class KubernetesSubstitution(StoreSubstitution):
    """A key of a Secret or a ConfigMap in the cluster that is being planned."""

    type: Literal["kubernetes"]
    """The secret store."""
    path: Annotated[
        str, Matches(r"(secret|configmap)/[^/]+/[^/]+", "secret/NAMESPACE/NAME or configmap/NAMESPACE/NAME")
    ]
    """The object, as `secret/NAMESPACE/NAME` or `configmap/NAMESPACE/NAME`."""
    key: str | None = None
    """The key in its data, if not the variable's name."""
    must_exist: Flag = False
    """Fail if the object is missing, so that `default` stands in only for a missing key."""


class PluginSubstitution(StoreSubstitution):
    """A value that a plugin provides. Other keys are kept for the plugin."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[Any, BeforeValidator(typed)]] = Field(init=False)

    type: Name = Field(json_schema_extra={"not": {"enum": [*BUILT_IN_TYPES]}})
    """The plugin's type."""

    _options: dict[str, Any] = PrivateAttr(default={})

    @model_validator(mode="wrap")
    @classmethod
    def _keep_as_written(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        made = handler(data)
        if isinstance(data, dict):
            made._options = {key: data[key] for key in made.model_extra or ()}
        return made

    @property
    def options(self) -> dict[str, Any]:
        """The other keys with their scalars still text, for the plugin's schema to type: `1.10` keeps its zero."""
        return self._options


def _family(value: Any) -> str:
    name = value.get("type") if isinstance(value, dict) else getattr(value, "type", None)
    if not name or name in ("generic", "namespace"):
        return "<generic>"
    if name in ("version", "helm"):
        return "<version>"
    return f"<{name}>" if name in BUILT_IN_TYPES else "<plugin>"


Substitution = Annotated[
    Annotated[GenericSubstitution, Tag("<generic>")]
    | Annotated[VersionSubstitution, Tag("<version>")]
    | Annotated[OnePasswordSubstitution, Tag("<1password>")]
    | Annotated[DopplerSubstitution, Tag("<doppler>")]
    | Annotated[VaultSubstitution, Tag("<vault>")]
    | Annotated[AwsSubstitution, Tag("<aws-secrets>")]
    | Annotated[SopsSubstitution, Tag("<sops>")]
    | Annotated[KubernetesSubstitution, Tag("<kubernetes>")]
    | Annotated[PluginSubstitution, Tag("<plugin>")],
    Discriminator(_family),
]
