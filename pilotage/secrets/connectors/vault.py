"""The key/value engines of Vault and OpenBao."""

import contextlib
import re
import ssl
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from pilotage.objects import canonical, dig
from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.documents import keys_of, listing, load_json, pick, read_each
from pilotage.secrets.references import Address, MissingSecretError, Outcome, StoreError, UnavailableError
from pilotage.secrets.remote import Remote, Token, Url, quoted

SERVICE_ACCOUNT_TOKEN = Path("/var/run/secrets/kubernetes.io/serviceaccount/token")

_NEEDED = {"token": ("token",), "approle": ("role_id", "secret_id"), "kubernetes": ("role",)}
_PLAIN_PATH = r"^/?([A-Za-z0-9_-][A-Za-z0-9_.-]*/?)*$"


def _for_login(*methods: str) -> dict[str, Any]:
    return {"shown_when": {"auth": list(methods)}}


class VaultSettings(Settings):
    url: Url = Field(pattern=r"^\s*https?://", title="URL", description="Such as https://vault.example.com:8200.")
    auth: Literal["token", "approle", "kubernetes"] = Field(
        default="token", title="Login", description="Kubernetes login uses the service account of Pilotage's pod."
    )
    token: Token | None = Field(
        default=None, title="Token", description="It is not renewed.", json_schema_extra=_for_login("token")
    )
    role_id: Token | None = Field(default=None, title="Role ID", json_schema_extra=_for_login("approle"))
    secret_id: Token | None = Field(default=None, title="Secret ID", json_schema_extra=_for_login("approle"))
    role: str = Field(default="", title="Role", json_schema_extra=_for_login("kubernetes"))
    auth_mount: str = Field(
        default="",
        pattern=_PLAIN_PATH,
        title="Login path",
        description="Where the login method is enabled, if not at approle or kubernetes.",
        json_schema_extra=_for_login("approle", "kubernetes"),
    )
    namespace: str = Field(default="", pattern=_PLAIN_PATH, title="Namespace", description="If the server has any.")
    ca_certificate: str = Field(
        default="",
        title="CA certificate",
        description="In PEM, for a server whose certificate is from a private authority.",
        json_schema_extra={"multiline": True},
    )

    @field_validator("ca_certificate")
    @classmethod
    def _is_pem(cls, text: str) -> str:
        if text := text.strip("\ufeff \t\r\n"):
            try:
                ssl.create_default_context(cadata=text)
            except (ssl.SSLError, TypeError):
                raise ValueError("is not a certificate in PEM. Paste it with its BEGIN and END lines") from None
        return text

    @model_validator(mode="after")
    def _can_log_in(self) -> Self:
        if lacking := [name for name in _NEEDED[self.auth] if not getattr(self, name)]:
            raise ValueError(f"{self.auth} login needs {' and '.join(lacking)}")
        return self


class VaultConnector(Connector[VaultSettings]):
    name = "vault"
    title = "Vault or OpenBao"
    path_holds = "map"
    settings_model = VaultSettings
    address_help = (
        "The path is mount/path, such as secret/shop/db, without KV 2's data/. The key is a field such as password, "
        "or empty for all fields. KV 2 also takes a version."
    )

    _has_session = False

    @cached_property
    def _remote(self) -> Remote:
        headers = {"X-Vault-Namespace": self.settings.namespace} if self.settings.namespace else {}
        headers["X-Vault-Request"] = "true"
        return Remote("Vault", self.settings.url, headers, self.settings.ca_certificate)

    def close(self) -> None:
        if self._has_session:  # Each login makes a token, which the server would keep until it expired.
            with contextlib.suppress(StoreError):
                self._call("POST", "auth/token/revoke-self")
        self._has_session = False
        vars(self).pop("_mounts", None)
        self._remote.headers.pop("X-Vault-Token", None)
        self._remote.close()

    def read(self, addresses: Collection[Address]) -> Mapping[Address, Outcome]:
        return read_each(addresses, self._fields, pick)

    def names(self, path: str = "") -> list[Address]:
        if not path or (path.endswith("/") and not path.startswith(tuple(self._mounts))):
            return listing((mount, "") for mount in self._mounts if mount.startswith(path))
        if not path.endswith("/"):
            return keys_of(self._fields(path, ""), path)
        status, content = self._call("GET", self._route(path, "metadata")[0], {"list": "true"})
        if status == 404 and dig(content, "errors") == []:
            return []
        if status != 200:
            advice = f"Type a deeper path that the token's policy covers, such as `{path}NAME/`, or widen the policy."
            raise StoreError(f"Vault refused to list `{path}` (HTTP {status}). {self._advice(path, advice)}")
        return listing((path + name, "") for name in self._remote.texts(dig(content, "data", "keys")))

    def check(self) -> str:
        return f"Signed in to Vault. Key/value mounts in reach: {', '.join(sorted(self._mounts)) or 'none'}."

    def _fields(self, path: str, version: str) -> dict[str, Any]:
        if "" in path.split("/"):
            raise StoreError(f"`{path}` is not the path of a secret. Write mount/path, with no slash at either end.")
        route, is_versioned = self._route(path, "data")
        if version and not (is_versioned and re.fullmatch("[1-9][0-9]{0,8}", version)):
            raise StoreError(
                f"`{path}` cannot have a version `{version}`. Only KV 2 has versions, and they are numbers."
            )
        status, content = self._call("GET", route, {"version": version} if version else None)
        if status == 200:
            fields: dict[str, Any] = self._remote.expect(dig(content, "data", *["data"] * is_versioned), dict)
            return fields
        if status != 404:
            advice = self._advice(path, "Check that the token's policy allows it.")
            raise StoreError(f"Vault refused to read `{path}` (HTTP {status}). {advice}")
        place = Address(path=path, version=version)
        if dig(content, "data", "metadata"):
            raise MissingSecretError(f"`{place}` was deleted in Vault. Undelete it, or write a new version.")
        if dig(content, "warnings"):
            raise StoreError(f"The mount of `{path}` has changed its KV version. Try again.")
        if dig(content, "errors") == []:
            advice = self._advice(path, "Write it, or correct the path.")
            raise MissingSecretError(f"Vault has no secret `{place}`. {advice}")
        raise _no_mount(path) if dig(content, "errors") else self._remote.unexpected(status)

    def _advice(self, path: str, usual: str) -> str:
        """Policies and the HTTP API spell KV 2's paths with a section, so people copy it. A folder may be so named."""
        for mount, is_versioned in self._mounts.items():
            section, slash, rest = path.removeprefix(mount).partition("/")
            if is_versioned and path.startswith(mount) and slash and section in ("data", "metadata"):
                return f"Leave out KV 2's `{section}/`, which Pilotage adds itself: `{mount}{rest}`."
        return usual

    def _route(self, path: str, section: str) -> tuple[str, bool]:
        for mount, is_versioned in self._mounts.items():
            if path.startswith(mount):
                return (f"{mount}{section}/{path.removeprefix(mount)}" if is_versioned else path), is_versioned
        raise _no_mount(path)

    @cached_property
    def _mounts(self) -> dict[str, bool]:
        """The key/value mounts that the token has any right in, and whether each is KV 2. No other path is read."""
        self._log_in()
        status, content = self._call("GET", "sys/internal/ui/mounts")
        if status in (401, 403):
            raise UnavailableError("Vault refused the token. Check that it has not expired, and check the namespace.")
        if status != 200:
            raise self._remote.unexpected(status)
        return {
            path: dig(mount, "options", "version") == "2"
            for path, mount in self._remote.expect(dig(content, "data", "secret"), dict).items()
            if dig(mount, "type") in ("kv", "generic")
        }

    def _log_in(self) -> None:
        settings = self.settings
        given = {name: getattr(settings, name) for name in _NEEDED[settings.auth]}
        if settings.auth == "token":
            self._remote.headers["X-Vault-Token"] = given["token"].get_secret_value()
            return
        if settings.auth == "approle":
            proof = {name: secret.get_secret_value() for name, secret in given.items()}
        else:
            proof = given | {"jwt": _service_account_token()}
        mount = settings.auth_mount.strip("/") or settings.auth
        status, content = self._call("POST", f"auth/{mount}/login", body=proof)
        if status != 200:
            raise UnavailableError(
                f"Vault refused the {settings.auth} login at auth/{mount} (HTTP {status}). Check the login path, the "
                "role and its credentials."
            )
        self._remote.headers["X-Vault-Token"] = self._remote.expect(dig(content, "auth", "client_token"), str)
        self._has_session = True

    def _call(self, method: str, route: str, params: dict[str, str] | None = None, body: Any = None) -> tuple[int, Any]:
        try:
            reply = self._remote.send(method, f"/v1/{quoted(route)}", params, body and canonical(body))
            if reply.status == 503 and "sealed" in str(dig(load_json(reply.body), "errors")):
                raise UnavailableError("Vault is sealed. Unseal it.")
            return reply.status, self._remote.json(reply)
        except UnavailableError:
            self._has_session = False
            raise


def _service_account_token() -> str:
    try:
        return SERVICE_ACCOUNT_TOKEN.read_text().strip()
    except OSError:
        raise UnavailableError(
            "Pilotage has no service-account token to log in to Vault with. Run it in a pod that mounts one, or "
            "choose another login."
        ) from None


def _no_mount(path: str) -> StoreError:
    return StoreError(
        f"Vault shows this token no key/value mount that holds `{path}`. Start the path with the mount's name, and "
        "check the token's policy."
    )
