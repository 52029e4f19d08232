"""An Authentik blueprint with a provider and an application for each app, for its releases since 2024.10."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from pilotage.inert_yaml import Placeholder, Tagged
from pilotage.project.free_form import Settings, SettingsError, read_settings
from pilotage.sign_in.apps import App, Client, FurtherOptions, Part, Patterns, Texts, Url, Urls, given

TYPES = ("oauth2", "saml", "proxy")

_SLUG = re.compile(r"[A-Za-z0-9_-]+")
_OWN_CERTIFICATE = "authentik Self-signed Certificate"
_SAML_ATTRIBUTES = ("upn", "name", "email", "username", "uid", "groups")
_SHORT_FLOWS = {each: f"default-provider-authorization-{each}" for each in ("implicit-consent", "explicit-consent")}


class _Provider(Settings):
    """Fields that are not excluded go into the provider as they are."""

    authorization_flow: str = Field(default="implicit-consent", exclude=True)
    invalidation_flow: str = Field(default="default-provider-invalidation-flow", exclude=True)
    additional_options: FurtherOptions = Field(default={}, exclude=True)


class _OAuth2(_Provider):
    client_id: str | None = Field(default=None, exclude=True)
    client_type: Literal["confidential", "public"] = "confidential"
    # With none, Authentik would trust the first that it is sent.
    redirect_uris: Urls = Field(min_length=1, exclude=True)
    scopes: Texts = Field(default=["openid", "profile", "email"], exclude=True)
    signing_key: str = Field(default=_OWN_CERTIFICATE, exclude=True)
    # A blueprint's provider has no grant type unless it names some.
    grant_types: Texts = ["authorization_code", "refresh_token"]
    include_claims_in_id_token: bool | None = None
    access_token_validity: str | None = None
    refresh_token_validity: str | None = None
    sub_mode: str | None = None


class _Saml(_Provider):
    acs_url: Url
    issuer: str | None = Field(default=None, exclude=True)
    signing_kp: str = Field(default=_OWN_CERTIFICATE, exclude=True)
    sp_binding: Literal["post", "redirect"] = "post"
    sign_assertion: bool = True
    audience: str | None = None
    assertion_valid_not_before: str | None = None
    assertion_valid_not_on_or_after: str | None = None
    session_valid_not_on_or_after: str | None = None


class _Proxy(_Provider):
    mode: Literal["proxy", "forward_single", "forward_domain"] = "forward_single"
    skip_path_regex: Patterns = Field(default=[], exclude=True)
    certificate: str | None = Field(default=None, exclude=True)
    cookie_domain: str | None = None
    internal_host_ssl_validation: bool | None = None
    intercept_header_auth: bool | None = None
    basic_auth_enabled: bool | None = None
    basic_auth_user_attribute: str | None = None
    basic_auth_password_attribute: str | None = None
    access_token_validity: str | None = None


def part_of(app: App) -> Part:
    if not _SLUG.fullmatch(app.name):
        raise SettingsError("`app_name` becomes a slug, so it may have only letters, digits, `-` and `_`.")
    auth, client = app.auth, None
    settings: _Provider
    if auth.type == "oauth2":
        settings = read_settings(_OAuth2, auth.config)
        client = Client(settings.client_id or app.name, "text" if settings.client_type == "confidential" else None)
        own = _oauth2(app, settings, client)
    elif auth.type == "saml":
        settings = read_settings(_Saml, auth.config)
        own = _saml(app, settings)
    else:
        settings = read_settings(_Proxy, auth.config)
        own = _proxy(app, settings)
    name = f"{app.name}-{auth.type}"
    flows = {
        "authorization_flow": _flow(_SHORT_FLOWS.get(settings.authorization_flow, settings.authorization_flow)),
        "invalidation_flow": _flow(settings.invalidation_flow),
    }
    provider = {
        "model": f"authentik_providers_{auth.type}.{auth.type}provider",
        "id": name,
        "identifiers": {"name": name},
        "attrs": flows | settings.model_dump(exclude_none=True) | own | settings.additional_options,
    }
    application = {
        "model": "authentik_core.application",
        "identifiers": {"slug": app.name},
        "attrs": given(
            name=app.title,
            provider=Tagged("!KeyOf", name),
            group=auth.app_group,
            meta_description=auth.app_description,
            meta_icon=auth.app_icon,
            meta_launch_url=auth.app_launch_url,
        ),
    }
    return Part({"entries": [provider, application]}, client)


def document(parts: Sequence[Part], cluster: str, *, from_environment: bool) -> dict[str, Any]:
    """Authentik would take a `${NAME}` that nobody filled for the secret itself, so a download has `!Env NAME`."""
    entries = [entry for part in parts for entry in part.sections["entries"]]
    if from_environment:
        entries = [entry | {"attrs": {key: _as_env(each) for key, each in entry["attrs"].items()}} for entry in entries]
    return {"version": 1, "metadata": {"name": f"{cluster}-blueprint"}, "entries": entries}


def _oauth2(app: App, settings: _OAuth2, client: Client) -> dict[str, Any]:
    return given(
        client_id=client.id,
        client_secret=Placeholder(app.placeholder) if client.encoding else None,
        redirect_uris=[{"matching_mode": "strict", "url": url} for url in settings.redirect_uris],
        signing_key=_certificate(settings.signing_key),
        property_mappings=[_scope(each) for each in settings.scopes],
    )


def _saml(app: App, settings: _Saml) -> dict[str, Any]:
    model = "authentik_providers_saml.samlpropertymapping"
    return {
        # The field was renamed in 2026, and each release ignores the name that it does not know.
        **dict.fromkeys(("issuer", "issuer_override"), settings.issuer or app.name),
        "signing_kp": _certificate(settings.signing_kp),
        "property_mappings": [_find(model, "managed", f"goauthentik.io/providers/saml/{x}") for x in _SAML_ATTRIBUTES],
    }


def _proxy(app: App, settings: _Proxy) -> dict[str, Any]:
    if settings.mode == "proxy" and not app.auth.internal_host:
        raise SettingsError("The mode `proxy` needs `internal_host`. Add it.")
    if settings.basic_auth_enabled and not (
        settings.basic_auth_user_attribute and settings.basic_auth_password_attribute
    ):
        raise SettingsError("Basic auth needs `basic_auth_user_attribute` and `basic_auth_password_attribute`.")
    return given(
        external_host=app.url,
        internal_host=app.auth.internal_host,
        # Written even when empty: Authentik keeps a field that a blueprint stops naming.
        skip_path_regex="\n".join(settings.skip_path_regex),
        certificate=settings.certificate and _certificate(settings.certificate),
    )


def _scope(name: str) -> Tagged:
    model = "authentik_providers_oauth2.scopemapping"
    if name in ("openid", "profile", "email", "offline_access"):
        return _find(model, "managed", f"goauthentik.io/providers/oauth2/scope-{name}")
    return _find(model, "scope_name", name)


def _flow(slug: str) -> Tagged:
    return _find("authentik_flows.flow", "slug", slug)


def _certificate(name: str) -> Tagged:
    return _find("authentik_crypto.certificatekeypair", "name", name)


def _find(model: str, field: str, value: str) -> Tagged:
    return Tagged("!Find", [model, [field, value]])


def _as_env(value: Any) -> Any:
    return Tagged("!Env", str(value)) if isinstance(value, Placeholder) else value
