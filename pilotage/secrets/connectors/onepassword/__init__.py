"""1Password, through a Connect server or a service account. Both give items, and a key is resolved here."""

import functools
from collections.abc import Collection, Mapping
from typing import Self

from pydantic import Field, model_validator

from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.connectors.onepassword.connect import ConnectServer
from pilotage.secrets.connectors.onepassword.items import Account, Entry, Named, choose, key_of, matching, step_to
from pilotage.secrets.connectors.onepassword.service_account import ServiceAccount
from pilotage.secrets.documents import listing, read_each, refuse_version
from pilotage.secrets.references import Address, MissingSecretError, Outcome, StoreError
from pilotage.secrets.remote import Token, Url

# 240 requests a day, which is under a quarter of the smallest allowance of a whole account.
SECONDS_PER_REQUEST = 360


class OnePasswordSettings(Settings):
    token: Token = Field(min_length=1, title="Token", description="A Connect token, or a service account's (ops_…).")
    url: Url = Field(default="", title="Connect URL", description="Leave it empty for a service account.")

    @model_validator(mode="after")
    def _token_fits(self) -> Self:
        if self.token.get_secret_value().startswith("ops_") == bool(self.url):
            raise ValueError("a Connect token needs the url, and a service account's token (ops_…) takes none")
        return self


class OnePasswordConnector(Connector[OnePasswordSettings]):
    name = "1password"
    title = "1Password"
    path_holds = "map"
    settings_model = OnePasswordSettings
    address_help = (
        "The path is vault/item, such as Production/Database. The key is field, section/field or a file's name, such "
        "as password, or empty for all fields. Each may be a name or an ID."
    )

    @functools.cached_property
    def _account(self) -> Account:
        token = self.settings.token.get_secret_value()
        return ConnectServer(self.settings.url, token) if self.settings.url else ServiceAccount(token)

    def close(self) -> None:
        self._account.close()

    def seconds_between_refreshes(self, addresses: Collection[Address]) -> float:
        if self.settings.url:
            return 0
        items = {each.path for each in addresses}
        vaults = {path.partition("/")[0] for path in items}
        likely_files = {each for each in addresses if "." in each.key}
        return SECONDS_PER_REQUEST * (2 + len(vaults) + len(items) + len(likely_files))

    def read(self, addresses: Collection[Address]) -> Mapping[Address, Outcome]:
        return read_each(addresses, _Catalogue(self._account).entries, choose)

    def names(self, path: str = "") -> list[Address]:
        catalogue = _Catalogue(self._account)
        if not path:
            return listing((f"{step_to(each, catalogue.vaults())}/", "") for each in catalogue.vaults())
        if path.endswith("/"):
            items = catalogue.items(catalogue.vault(path[:-1]))
            return listing((path + step_to(each, items), "") for each in items)
        entries = catalogue.entries(path, "")
        return listing((path, key_of(each, entries)) for each in entries)

    def check(self) -> str:
        return f"Signed in to 1Password. Vaults in reach: {len(self._account.vaults())}."


class _Catalogue:
    """The lists of one call, each asked for once."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self.vaults, self.items = functools.cache(account.vaults), functools.cache(account.items)

    def vault(self, name: str) -> str:
        if not (found := _one(self.vaults(), name, "vault")):
            raise StoreError(f"1Password shows this token no vault `{name}`. Correct the name, or grant it the vault.")
        return found.id

    def entries(self, path: str, version: str) -> list[Entry]:
        refuse_version(version, "1Password")
        vault_name, _, title = path.partition("/")
        if not vault_name or not title or "/" in title:
            raise StoreError(f"`{path}` is not an item. Write vault/item, with the ID for a name that has a slash.")
        vault = self.vault(vault_name)
        if not (item := _one(self.items(vault), title, "item")):
            raise MissingSecretError(f"1Password has no item `{path}`. Create it, or correct the path.")
        return self._account.entries(vault, item.id)


def _one(candidates: list[Named], name: str, noun: str) -> Named | None:
    found = matching(candidates, name)
    if len(found) > 1:
        raise StoreError(f"1Password has more than one {noun} named `{name}`. Use its ID, or rename one.")
    return found[0] if found else None
