"""What a connector is: the way to one secret store. Each module of `pilotage.secrets.connectors` holds one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar

from pilotage.errors import PilotageError
from pilotage.objects import Manifest
from pilotage.secrets.extensions import Registry, blaming
from pilotage.secrets.references import (
    Address,
    Data,
    MissingPathError,
    MissingSecretError,
    Outcome,
    Reference,
    SecretError,
    StoreError,
    parse,
)


class Settings(Data):
    """A connector's settings, from which its form and its JSON Schema are made. A `SecretStr` is never shown again."""


S = TypeVar("S", bound=Settings)
T = TypeVar("T")


class Default(bytes):
    """A reference's default, standing in for a secret that its store does not have."""


@dataclass(frozen=True)
class Context:
    """What a connector may read besides its own store. The first two are there only when it reads for a cluster."""

    files: Mapping[str, bytes] | None = None
    """The project's files."""
    get_object: Callable[[str, str, str], Manifest | None] | None = None
    """Return the cluster's Secret or ConfigMap of a kind, a namespace and a name, or None if there is none."""
    stored: Mapping[str, bytes] = field(default_factory=dict)
    """The values that Pilotage keeps for this connector."""


class Connector(ABC, Generic[S]):
    """One is made for a round of reading and then closed. It keeps no value from one call to the next."""

    name: ClassVar[str]
    title: ClassVar[str]
    settings_model: ClassVar[type[Settings]]
    address_help: ClassVar[str]
    """What a path and a key are in this store, with an example."""
    path_holds: ClassVar[str] = ""
    """`value` or `map`, if a path with no key is always one of the two."""
    per_cluster: ClassVar[bool] = False
    """Whether it reads from the context's `files` or `get_object`, and so has other values for each cluster."""

    def __init__(self, settings: S, context: Context | None = None) -> None:
        self.settings, self.context = settings, context or Context()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of connections and sessions."""

    @abstractmethod
    def read(self, addresses: Collection[Address]) -> Mapping[Address, Outcome]:
        """Give each address its value or its own error, in as few requests as can be. Raise what is true of all."""

    @abstractmethod
    def names(self, path: str = "") -> list[Address]:
        """List what lies directly under a path. A path that ends in `/` holds more paths; any other may hold keys."""

    @abstractmethod
    def check(self) -> str:
        """Sign in, and say in a sentence what was reached. Raise StoreError if that fails."""

    def address_for(self, secret_name: str, given: Address) -> Address:
        """Complete an address from the connector's settings and, if it has any, the name of the secret."""
        return given if given.path or given.key else given.model_copy(update={"path": secret_name})

    def seconds_between_refreshes(self, addresses: Collection[Address]) -> float:
        """The shortest interval at which reading these again and again leaves most of the store's allowance free."""
        return 0

    def resolve(self, references: Collection[Reference]) -> dict[Reference, Outcome]:
        """Read references in one batch. This never raises, and a default stands in only for what does not exist."""

        def read(connector: Self) -> dict[Reference, Outcome]:
            outcomes = connector.read(list(dict.fromkeys(each.address for each in references)))
            return {each: _or_default(each, outcomes[each.address]) for each in references}

        answer = self.answer(read)
        return dict.fromkeys(references, answer) if isinstance(answer, StoreError) else answer

    def answer(self, question: Callable[[Self], T]) -> T | StoreError:
        """Return what a call gives, or else why it failed, in words that are safe to show."""
        try:
            with blaming(f"The {self.title} connector"):
                try:
                    return question(self)
                except PilotageError as error:
                    return error if isinstance(error, StoreError) else StoreError(str(error))
        except SecretError as crash:
            return StoreError(str(crash))


def _or_default(reference: Reference, outcome: Outcome) -> Outcome:
    if isinstance(outcome, MissingPathError) and reference.must_exist:
        return outcome
    if isinstance(outcome, MissingSecretError) and reference.default is not None:
        return Default(reference.default.encode())
    return outcome


CONNECTORS: Registry[Connector[Any]] = Registry(
    "connector type",
    Connector,  # type: ignore[type-abstract]
    "pilotage.secrets.connectors",
    "pilotage.connectors",
)


def connect(type_name: str, config: Mapping[str, Any], context: Context | None = None) -> Connector[Any]:
    """Make a connector of a type. This calls no store."""
    kind = CONNECTORS.named(type_name)
    return kind(parse(kind.settings_model, config, f"The settings of the {kind.title} connector"), context)
