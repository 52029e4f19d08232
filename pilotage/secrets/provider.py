"""What a provider is: the way from values to one kind of Secret. Each module of `providers` holds one.

Each secret gives its provider one input or several, and the provider makes the Secret's data from them all.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import JsonValue

from pilotage.secrets.extensions import Options, Registry
from pilotage.secrets.references import SecretError, parse

# A controller answers the first with a token for any service account, and the second lets its holder sign in.
MINTING_TYPES = ("kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token")

P = TypeVar("P", bound=Options)


@dataclass(frozen=True)
class Output:
    """`expiries` is by input. A warning holds no value."""

    data: dict[str, bytes] = field(repr=False)
    warnings: tuple[str, ...] = ()
    expiries: dict[str, datetime] = field(default_factory=dict)


class Provider(Generic[P]):
    """As it is, it takes any key and puts it in the Secret unchanged."""

    name: ClassVar[str]
    title: ClassVar[str]
    options_model: ClassVar[type[Options]] = Options
    usual_strategy: ClassVar[str] = ""
    aliases: ClassVar[Mapping[str, str]] = {}
    """Other names for its inputs."""
    pools: ClassVar[bool] = False
    """Whether providers of this type that aim at one Secret are built as one even if their options differ."""

    secret_type: str = "Opaque"
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()

    def __init__(self, options: P) -> None:
        self.options = options

    @property
    def inputs(self) -> tuple[str, ...]:
        """The inputs that it takes. With none, it takes any."""
        return self.required + self.optional

    def input_for(self, secret: str, fills: str) -> str | None:
        """Return the input that a secret gives, or None if its value must be a map of inputs."""
        name = fills or secret
        name = self.aliases.get(name, name)
        if not self.inputs or name in self.inputs:
            return name
        if fills:
            raise SecretError(f"It cannot fill `{fills}`. Choose one of {', '.join(self.inputs)}.")
        return None

    def inputs_in(self, given: Mapping[str, bytes]) -> dict[str, bytes]:
        """Return the inputs in a map. A store's item often has other fields too, and those are left out."""
        if not self.inputs:
            return dict(given)
        named = {self.aliases.get(name, name): value for name, value in given.items()}
        return {name: named[name] for name in self.inputs if name in named}

    def keys_for(self, inputs: Collection[str]) -> list[str]:
        """Return the keys of the Secret that these inputs go into."""
        return list(inputs)

    def build(self, inputs: Mapping[str, bytes]) -> Output:
        """Make the data. Every required input is there. Raise a SecretError that quotes none of them."""
        return Output(dict(inputs))


PROVIDERS: Registry[Provider[Any]] = Registry(
    "provider type", Provider, "pilotage.secrets.providers", "pilotage.providers"
)


def make_provider(type_name: str, options: Mapping[str, JsonValue]) -> Provider[Any]:
    kind = PROVIDERS.named(type_name)
    provider = kind(parse(kind.options_model, options, "Its options are not valid"))
    refuse_minting(provider.secret_type)
    return provider


def refuse_minting(secret_type: str) -> None:
    if secret_type in MINTING_TYPES:
        raise SecretError(f"A Secret of type {secret_type} would grant access to the cluster. Choose another type.")
