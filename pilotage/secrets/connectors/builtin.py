"""Values that Pilotage itself keeps, encrypted."""

from collections.abc import Collection, Mapping

from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.documents import listing, read_each, refuse_version, whole
from pilotage.secrets.references import Address, MissingSecretError, Outcome


class BuiltinSettings(Settings):
    pass


class BuiltinConnector(Connector[BuiltinSettings]):
    name = "builtin"
    title = "Built-in store"
    path_holds = "value"
    settings_model = BuiltinSettings
    address_help = "The path is the name of a stored value, such as db-password. There is no key."

    def read(self, addresses: Collection[Address]) -> Mapping[Address, Outcome]:
        return read_each(addresses, self._value, whole)

    def names(self, path: str = "") -> list[Address]:
        return [] if path else listing((name, "") for name in self.context.stored)

    def check(self) -> str:
        return f"Values in the built-in store: {len(self.context.stored)}."

    def _value(self, name: str, version: str) -> bytes:
        refuse_version(version, "The built-in store")
        if name not in self.context.stored:
            raise MissingSecretError(f"The built-in store has no value `{name}`. Set or generate one on its connector.")
        return self.context.stored[name]
