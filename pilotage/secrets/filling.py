"""One secret's share of a Secret, and what happens when two shares meet."""

from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from pilotage.secrets.documents import load_json, pick
from pilotage.secrets.extensions import blaming
from pilotage.secrets.mapping import KEY_RULE, Rule, Rules, is_key
from pilotage.secrets.provider import Provider
from pilotage.secrets.references import Address, Data, Reference, SecretError, SecretValue


class Filling(Data):
    secret: str
    reference: Reference
    fills: str = ""


class Source(Data):
    """A provider, with the secrets that fill it and the rules of its manager."""

    provider: str
    type: str = "opaque"
    options: dict[str, JsonValue] = {}
    manager: str = ""
    rules: Rules = Rules()
    fillings: tuple[Filling, ...]


@dataclass(frozen=True, eq=False)
class Share:
    """`input` is what the secret gives, as far as is known with no value. It is None if the value must be a map."""

    filling: Filling
    source: Source
    provider: Provider[Any]
    input: str | None

    @classmethod
    def of(cls, filling: Filling, source: Source, provider: Provider[Any]) -> "Share":
        with blaming(f"The secret `{filling.secret}`"):
            share = cls(filling, source, provider, provider.input_for(filling.secret, filling.fills))
            for key in share.keys:
                if not is_key(key):
                    raise SecretError(f"`{key}` cannot be a key of a Secret. Set `fills` to {KEY_RULE}.")
        return share

    @property
    def keys(self) -> list[str]:
        """The keys that it is known to go into."""
        return self.provider.keys_for(self.provider.required if self.input is None else [self.input])

    @property
    def may_be_map(self) -> bool:
        names_no_key = self.filling.reference.address.key in ("", "*")
        return self.input is None or (names_no_key and not self.filling.fills)

    @property
    def open_ended(self) -> bool:
        """Whether its value may give other keys."""
        inputs = self.provider.inputs
        return self.may_be_map and not (inputs and set(self.provider.keys_for(inputs)) <= set(self.keys))

    def inputs(self, value: SecretValue) -> dict[str, bytes]:
        with blaming(f"The secret `{self.filling.secret}`"):
            if isinstance(value, bytes) and self.input is not None:
                return {self.input: value}
            if self.filling.fills:
                raise SecretError("Its value is a map, and it fills one key. Set its `key`, or clear its `fills`.")
            wanted = ", ".join(self.provider.inputs)
            document = value if isinstance(value, dict) else load_json(value)
            given = pick(document, Address()) if isinstance(document, dict) else None
            if not isinstance(given, dict):
                raise SecretError(f"Its value is not a map or a JSON object. Set `fills` to one of {wanted}.")
            inputs = self.provider.inputs_in(given)
            if not inputs:
                lack = f"a map with none of {wanted}" if wanted else "an empty map"
                raise SecretError(f"Its value is {lack}. Correct its path, or the value in the store.")
            if not all(map(is_key, self.provider.keys_for(inputs))):
                raise SecretError(f"Its value has a key that a Secret cannot have. Give each key {KEY_RULE}.")
            return inputs

    def __str__(self) -> str:
        manager = f" of the manager `{self.source.manager}`" if self.source.manager else ""
        return f"`{self.filling.secret}` (provider `{self.source.provider}`{manager})"


def rule_between(earlier: Share, later: Share) -> tuple[str, Rule]:
    """Return the name and the setting of the rule for two secrets. It is the later one's manager that decides."""
    rules = later.source.rules
    if earlier.source.manager != later.source.manager:
        return "across_managers", rules.across_managers
    if earlier.source.provider != later.source.provider:
        return "across_providers", rules.across_providers
    return "within_provider", rules.within_provider


def settle(earlier: Share, later: Share, what: str) -> str:
    """Raise unless the later secret may replace what the earlier one gives. If it may, return a warning."""
    name, rule = rule_between(earlier, later)
    if rule != "overwrite":
        raise SecretError(
            f"The secrets {earlier} and {later} both give {what}. Change what one of them fills, or set the rule "
            f"`{name}` to overwrite."
        )
    return f"The secret {later} overwrites {what} of {earlier}."
