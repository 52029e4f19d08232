"""An app that signs its users in: a kustomization's `auth`, with its variables put in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, JsonValue

from pilotage.project.free_form import SettingsError
from pilotage.project.resolved import ResolvedKustomization, Value
from pilotage.project.schema.template import Auth
from pilotage.render.result import RenderError
from pilotage.render.substitution import Substitution
from pilotage.secrets.client_secrets import Encoding

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HOST = re.compile(r"(\*\.)?[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _absolute(url: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:/\S+", url):
        raise ValueError("must be a whole URL, such as https://app.example.com/callback")
    return url


def _one_to_a_line(patterns: list[str]) -> list[str]:
    """An empty pattern would match every path, and so switch sign-in off."""
    return [line.strip() for each in patterns for line in each.splitlines() if line.strip()]


def _no_secret(options: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if taken := sorted(options.keys() & {"client_id", "client_secret", "public", "client_type"}):
        raise ValueError(f"cannot have `{taken[0]}`, which belongs directly under `config`")
    return options


Url = Annotated[str, AfterValidator(_absolute)]
Urls = Annotated[list[Url], BeforeValidator(_listed)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
Patterns = Annotated[Texts, AfterValidator(_one_to_a_line)]
FurtherOptions = Annotated[dict[str, JsonValue], AfterValidator(_no_secret)]


@dataclass(frozen=True)
class App:
    """`secret_name` is the variable, or else the mapped secret, that has its client secret if it needs one."""

    auth: Auth
    secret_name: str
    variable: Value | None

    @property
    def name(self) -> str:
        return self.auth.app_name

    @property
    def title(self) -> str:
        return self.auth.app_display_name or self.name

    @property
    def placeholder(self) -> str:
        return placeholder_for(self.name)

    @property
    def url(self) -> str:
        """Its `external_host`, which may be written without a scheme."""
        host = self.auth.external_host
        if not host:
            raise SettingsError("`external_host` is missing. Add it.")
        url = host if "://" in host else f"https://{host}"
        try:
            parts = urlsplit(url)
            if parts.scheme in ("http", "https") and _HOST.fullmatch(parts.hostname or "") and url.split() == [url]:
                return url
        except ValueError:
            pass
        raise SettingsError("`external_host` must be an address, such as https://app.example.com.")

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


class Client(NamedTuple):
    """An app as an OAuth client. `encoding` is None for one that has no secret."""

    id: str
    encoding: Encoding | None


@dataclass(frozen=True)
class Part:
    """What one app adds to its provider's file: items for its lists, and entries for its maps, by section."""

    sections: Mapping[str, Any] = field(default_factory=dict)
    client: Client | None = None


def placeholder_for(app_name: str) -> str:
    return f"{re.sub('[^A-Z0-9]', '_', app_name.upper())}_CLIENT_SECRET"


def app_of(spec: ResolvedKustomization, written: Auth) -> App:
    config = dict(written.config)
    secret = config.pop("client_secret", None)
    try:
        fields = Substitution(spec).strings(written.model_dump() | {"config": config}, "auth")
    except RenderError as error:
        raise SettingsError(str(error)) from None
    auth = Auth.model_validate(fields)
    named = _VARIABLE.fullmatch(secret) if isinstance(secret, str) else None
    if secret not in (None, "") and not named:
        raise SettingsError(
            "`config.client_secret` must be `${name}`, of a secret variable or a mapped secret, and never the value."
        )
    secret_name = named[1] if named else placeholder_for(auth.app_name)
    variable = spec.values.get(secret_name)
    if variable and not variable.is_secret:
        raise SettingsError(
            f"The variable {secret_name} is a client secret. Read it from a store, or mark it `sensitive`."
        )
    return App(auth, secret_name, variable)


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value != []}
