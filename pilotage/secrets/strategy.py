"""What a strategy is: one way for a workload to receive a Secret. Each module of `strategies` holds one."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import JsonValue

from pilotage.secrets.extensions import Options, Registry
from pilotage.secrets.references import Data, SecretError, parse
from pilotage.secrets.workloads import Target

S = TypeVar("S", bound=Options)


class Delivery(Data):
    """What is injected. A strategy is told names, and never a value."""

    namespace: str
    secret_name: str
    secret_type: str = "Opaque"
    secret: str = ""
    """The mapped secret that was named, if one was."""
    keys: tuple[str, ...] = ()
    """The keys that it, or else the provider, is known to give."""
    whole: bool = True
    """Whether all of the Secret is meant."""


class Strategy(Generic[S]):
    name: ClassVar[str]
    title: ClassVar[str]
    options_model: ClassVar[type[Options]] = Options
    actions: ClassVar[tuple[str, ...]] = ()
    """What the `plugin` strategy may ask of it."""

    def __init__(self, options: S) -> None:
        self.options = options

    def keys_used(self, delivery: Delivery) -> Sequence[str] | None:
        """Return the keys that the workload gets, or None for all. Raise SecretError if the delivery does not suit."""
        return None

    def apply(self, delivery: Delivery, target: Target) -> None:
        """Edit the workload. Doing it twice must change no more than doing it once."""
        raise SecretError(f"It has only actions. Use the strategy `plugin`, with one of {', '.join(self.actions)}.")

    def call(self, action: str, args: Sequence[str], delivery: Delivery, target: Target) -> None:
        """Edit the workload as one of `actions` says."""
        raise NotImplementedError


STRATEGIES: Registry[Strategy[Any]] = Registry(
    "strategy", Strategy, "pilotage.secrets.strategies", "pilotage.strategies"
)


def make_strategy(name: str, options: Mapping[str, JsonValue]) -> Strategy[Any]:
    kind = STRATEGIES.named(name)
    return kind(parse(kind.options_model, options, f"The options of the strategy `{name}` are not valid"))
