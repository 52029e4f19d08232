"""Doppler, whose configs are each read whole in one request."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from pydantic import Field

from pilotage.objects import dig
from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.documents import listing, read_each, refuse_version
from pilotage.secrets.references import Address, MissingSecretError, Outcome, SecretValue, StoreError, UnavailableError
from pilotage.secrets.remote import Remote, Token, Url

API = "https://api.doppler.com"
ALL_KEYS = "*"
PAGE_SIZE = 100
MAX_PAGES = 50
# A tenth of the smallest plan's 120 reads a minute.
SECONDS_PER_REQUEST = 5

_ADDED = {"DOPPLER_PROJECT", "DOPPLER_CONFIG", "DOPPLER_ENVIRONMENT"}


class DopplerSettings(Settings):
    token: Token = Field(min_length=1, title="Token", description="A service token, or a service account's token.")
    project: str = Field(
        default="", pattern=r"^[\w.-]*$", title="Project", description="For secrets whose path names no project."
    )
    config: str = Field(
        default="", pattern=r"^[\w.-]*$", title="Config", description="For secrets whose path names no config."
    )
    url: Url = Field(default="", title="URL", description=f"Replaces {API}.")


class DopplerConnector(Connector[DopplerSettings]):
    name = "doppler"
    title = "Doppler"
    settings_model = DopplerSettings
    address_help = (
        "The path is project/config, such as shop/prd, or empty for the connector's own. The key is a name such as "
        "DB_PASSWORD, empty for the secret's own name, or * for the whole config."
    )

    @cached_property
    def _remote(self) -> Remote:
        bearer = f"Bearer {self.settings.token.get_secret_value()}"
        return Remote(self.title, self.settings.url or API, {"Authorization": bearer, "Accept": "application/json"})

    def close(self) -> None:
        self._remote.close()

    def address_for(self, secret_name: str, given: Address) -> Address:
        return given.model_copy(update={"path": self._completed(given.path), "key": given.key or secret_name})

    def seconds_between_refreshes(self, addresses: Collection[Address]) -> float:
        return SECONDS_PER_REQUEST * len({each.path for each in addresses})

    def read(self, addresses: Collection[Address]) -> Mapping[Address, Outcome]:
        return read_each(addresses, self._secrets, self._choose)

    def names(self, path: str = "") -> list[Address]:
        has_one_config = self.settings.token.get_secret_value().startswith("dp.st.")
        if not path and not has_one_config and not (self.settings.project and self.settings.config):
            return listing((f"{slug}/", "") for slug in self._pages("projects", "slug"))
        if path.endswith("/"):
            return listing((path + name, "") for name in self._pages("configs", "name", project=path[:-1]))
        path = self._completed(path)
        found = dig(self._get("configs/config/secrets/names", self._place(path), _config(path)), "names")
        return listing((path, name) for name in self._remote.texts(found) if name not in _ADDED)

    def check(self) -> str:
        self._remote.expect(self._get("me", {}, "account"), dict)
        if self.settings.project and self.settings.config:
            return f"Signed in to Doppler. Secrets in {self._completed('')}: {len(self.names())}."
        return "Signed in to Doppler."

    def _completed(self, path: str) -> str:
        project, _, config = path.partition("/")
        return f"{project or self.settings.project}/{config or self.settings.config}".removesuffix("/")

    def _place(self, path: str) -> dict[str, str]:
        project, _, config = self._completed(path).partition("/")
        if "/" in config or bool(project) != bool(config):
            raise StoreError(f"`{path}` is not a Doppler config. Write the path as project/config.")
        return {"project": project, "config": config} if project else {}

    def _secrets(self, path: str, version: str) -> dict[str, Any]:
        refuse_version(version, self.title)
        content = self._get("configs/config/secrets", self._place(path), _config(self._completed(path)))
        secrets: dict[str, Any] = self._remote.expect(dig(content, "secrets"), dict)
        if not all(isinstance(each, dict) and "computed" in each for each in secrets.values()):
            raise self._remote.unexpected()
        return secrets

    def _choose(self, secrets: dict[str, Any], address: Address) -> SecretValue:
        if address.key in ("", ALL_KEYS):
            values = {name: self._value(secrets, name) for name in secrets if name not in _ADDED}
            return {name: value for name, value in values.items() if value is not None}
        if (value := self._value(secrets, address.key)) is None:
            raise MissingSecretError(
                f"Doppler has no secret `{address.key}` in the {_config(address.path)}. Add it, or correct the key."
            )
        return value

    def _value(self, secrets: dict[str, Any], name: str) -> bytes | None:
        if (value := dig(secrets, name, "computed")) is not None:
            return str(self._remote.expect(value, str)).encode()
        if "restricted" in (dig(secrets, name, "computedVisibility"), dig(secrets, name, "rawVisibility")):
            raise StoreError(f"Doppler withholds the restricted secret `{name}` from this token. Use a service token.")
        return None

    def _pages(self, kind: str, field: str, **params: str) -> list[str]:
        found: list[str] = []
        for page in range(1, MAX_PAGES + 1):
            content = self._get(kind, params | {"page": str(page), "per_page": str(PAGE_SIZE)}, f"list of {kind}")
            found += self._remote.texts(dig(content, kind), field)
            if len(found) < page * PAGE_SIZE:
                break
        return found

    def _get(self, endpoint: str, params: dict[str, str], subject: str) -> Any:
        reply = self._remote.send("GET", f"/v3/{endpoint}", params)
        content = self._remote.json(reply)
        if reply.status == 200:
            return content
        if reply.status == 401:
            raise UnavailableError("Doppler refused the token. Make a new one, and set it on the connector.")
        if reply.status == 404:
            raise StoreError(f"Doppler has no such {subject}. Check the names of the project and the config.")
        raise StoreError(
            f"Doppler refused to give the {subject} (HTTP {reply.status}). Check that the path is project/config, "
            "and that the token may read it."
        )


def _config(path: str) -> str:
    return f"config `{path}`" if path else "token's config"
