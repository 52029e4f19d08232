"""A manager's mappings as plain data: what is exported, imported and stored. It names values, and holds none."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from pilotage.secrets.references import Address, Data, StorePath, Text

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9._-]*$", max_length=253)]
ObjectName = Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$", max_length=180)]
NamespaceName = Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$", max_length=63)]

Rule = Literal["merge", "overwrite", "error"]
"""What happens when two secrets fill one Secret. With `merge` each must give keys of its own; with `overwrite` the
later one wins a key that both give; with `error` no two may share a Secret."""


class Rules(Data):
    within_provider: Rule = "merge"
    across_providers: Rule = "error"
    across_managers: Rule = "error"


class ProviderSpec(Data):
    """The Kubernetes Secret that values become."""

    name: Name
    type: str = "opaque"
    secret_name: ObjectName
    namespace: NamespaceName = "default"
    options: dict[str, JsonValue] = {}


class SecretSpec(Data):
    """One value: where it is read, and which provider it fills. An empty connector or provider is the default one."""

    name: Name
    connector: Text = ""
    path: StorePath = ""
    key: Text = ""
    version: Text = ""
    provider: Text = ""
    fills: Text = ""
    """The Secret's key or the provider's input that it gives. If empty: its own name, or all inputs from a map."""

    @property
    def address(self) -> Address:
        return Address(path=self.path, key=self.key, version=self.version)


class InjectionSpec(Data):
    """How a workload receives a secret or, with no secret named, all of a provider's Secret."""

    secret: Text = ""
    provider: Text = ""
    strategy: Text = ""
    """May be empty if the provider has a usual one."""
    instance: Text = ""
    kind: Text = ""
    workload: Text = ""
    """With no name: the instance's only workload of that kind or, with no kind either, its only Deployment."""
    container: Text = ""
    """A name, or an index. If empty, the first."""
    options: dict[str, JsonValue] = {}


class ManagerSpec(Data):
    name: Name
    default_connector: Text = ""
    default_provider: Text = ""
    rules: Rules = Rules()
    providers: tuple[ProviderSpec, ...] = ()
    secrets: tuple[SecretSpec, ...] = ()
    injections: tuple[InjectionSpec, ...] = ()
