"""Authelia's OpenID Connect clients and access control rules, as of its release 4.39."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, JsonValue, model_validator

from pilotage.inert_yaml import Placeholder
from pilotage.project.free_form import Settings, SettingsError, read_settings
from pilotage.project.schema.sign_in import AccessPolicy
from pilotage.secrets.client_secrets import Encoding
from pilotage.sign_in.apps import App, Client, FurtherOptions, Part, Patterns, Texts, Urls, given

TYPES = ("oidc", "proxy", "header")

_CLIENT_ID = re.compile(r"[A-Za-z0-9._~-]{1,100}")
_ENCODINGS: dict[str, Encoding] = {
    "client_secret_basic": "digest",
    "client_secret_post": "digest",
    "client_secret_jwt": "plaintext",
}


def _known_subjects(subjects: list[JsonValue]) -> list[JsonValue]:
    names = (name for each in subjects for name in (each if isinstance(each, list) else [each]))
    if not all(isinstance(name, str) and name.startswith(("user:", "group:", "oauth2:client:")) for name in names):
        raise ValueError(
            "must list texts that start with user:, group: or oauth2:client:, with no space after the colon"
        )
    return subjects


_Subjects = Annotated[
    list[JsonValue], BeforeValidator(lambda v: v if isinstance(v, list) else [v]), AfterValidator(_known_subjects)
]


class _Rule(Settings):
    domain: Texts = []
    domain_regex: Texts = []
    policy: AccessPolicy
    networks: Texts = []
    subject: _Subjects = []
    methods: Texts = []
    resources: Texts = []
    query: list[JsonValue] = []

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not (self.domain or self.domain_regex):
            raise ValueError("needs domain or domain_regex")
        if self.subject and self.policy == "bypass":
            raise ValueError("cannot have a subject with the policy bypass, which asks nobody who they are")
        return self


class _Header(Settings):
    access_control: list[_Rule] = []


class _Guarded(_Header):
    policy: AccessPolicy | None = None
    networks: Texts = []
    subject: _Subjects = []


class _Proxy(_Guarded):
    skip_path_regex: Patterns = []


class _Oidc(_Guarded):
    client_id: str | None = None
    public: bool = False
    authorization_policy: str | None = None
    require_pkce: bool = True
    pkce_challenge_method: Literal["S256", "plain"] = "S256"
    redirect_uris: Urls = []
    scopes: Texts = ["openid", "profile", "email", "groups"]
    response_types: Texts = ["code"]
    grant_types: Texts = ["authorization_code"]
    token_endpoint_auth_method: (
        Literal["client_secret_basic", "client_secret_post", "client_secret_jwt", "private_key_jwt", "none"] | None
    ) = None
    consent_mode: Literal["auto", "explicit", "implicit", "pre-configured"] | None = None
    pre_configured_consent_duration: str | None = None
    audience: Texts = []
    additional_options: FurtherOptions = {}


def part_of(app: App) -> Part:
    if app.auth.type == "header":
        return Part({"rules": _own_rules(read_settings(_Header, app.auth.config))})
    if app.auth.type == "proxy":
        proxy = read_settings(_Proxy, app.auth.config)
        skipped = [{"domain": app.host, "policy": "bypass", "resources": proxy.skip_path_regex}]
        rules = [*(skipped if proxy.skip_path_regex else ()), *_guard(app, proxy, proxy.policy or "two_factor")]
        return Part({"rules": [*_own_rules(proxy), *rules]})
    return _oidc(app, read_settings(_Oidc, app.auth.config))


def document(parts: Sequence[Part], default_policy: AccessPolicy) -> dict[str, Any]:
    def section(name: str) -> list[Any]:
        return [item for part in parts for item in part.sections.get(name, ())]

    oidc = given(authorization_policies=dict(section("policies")) or None, clients=section("clients"))
    return given(
        identity_providers={"oidc": oidc} if oidc else None,
        access_control=given(default_policy=default_policy, rules=section("rules")),
    )


def _oidc(app: App, settings: _Oidc) -> Part:
    client_id = settings.client_id or app.name
    if not _CLIENT_ID.fullmatch(client_id):
        raise SettingsError(
            "Its client id must be at most 100 letters, digits, `-`, `.`, `_` and `~`. Change `app_name`."
        )
    if not settings.redirect_uris and {"authorization_code", "implicit"} & {*settings.grant_types}:
        raise SettingsError("`config.redirect_uris` is missing. Add the app's callback URLs.")
    method = settings.token_endpoint_auth_method or ("none" if settings.public else "client_secret_basic")
    if settings.public != (method == "none"):
        raise SettingsError("`config.token_endpoint_auth_method` must be `none` for a public client, and only for one.")
    if settings.policy == "deny" and not settings.authorization_policy:
        raise SettingsError("`config.policy: deny` would not reach OpenID Connect. Give `subject`, or remove `auth`.")
    encoding = _ENCODINGS.get(method)
    named = settings.authorization_policy or ("one_factor" if settings.policy == "one_factor" else "two_factor")
    factors = named if named == "one_factor" else "two_factor"
    policies = []
    if settings.subject:  # Access control rules do not reach OpenID Connect, which has policies of its own.
        if named != factors:
            raise SettingsError("`config.subject` has no effect beside a policy of your own. Put it in that policy.")
        named = f"pilotage_{app.placeholder.removesuffix('_CLIENT_SECRET').lower()}"
        rule = given(policy=factors, subject=settings.subject, networks=settings.networks)
        policies.append((named, {"default_policy": "deny", "rules": [rule]}))
    client = given(
        client_id=client_id,
        client_name=app.title,
        client_secret=Placeholder(app.placeholder) if encoding else None,
        public=settings.public,
        authorization_policy=named,
        require_pkce=settings.require_pkce,
        # Naming a method makes PKCE required, whatever `require_pkce` says.
        pkce_challenge_method=settings.pkce_challenge_method if settings.require_pkce else None,
        redirect_uris=settings.redirect_uris,
        scopes=settings.scopes,
        response_types=settings.response_types,
        grant_types=settings.grant_types,
        token_endpoint_auth_method=method,
        consent_mode=settings.consent_mode,
        pre_configured_consent_duration=settings.pre_configured_consent_duration,
        audience=settings.audience,
    )
    rules = [
        *_own_rules(settings),
        *(_guard(app, settings, settings.policy or factors) if app.auth.external_host else ()),
    ]
    sections = {"clients": [client | settings.additional_options], "policies": policies, "rules": rules}
    return Part(sections, Client(client_id, encoding))


def _own_rules(settings: _Header) -> list[dict[str, Any]]:
    return [rule.model_dump(exclude_defaults=True) for rule in settings.access_control]


def _guard(app: App, settings: _Guarded, policy: str) -> Iterator[dict[str, Any]]:
    if settings.subject and policy == "bypass":
        raise SettingsError("`config.subject` cannot go with the policy bypass, which asks nobody who they are.")
    yield given(domain=app.host, policy=policy, networks=settings.networks, subject=settings.subject)
    if settings.subject and policy != "deny":  # Or everyone else would be let in by the default policy.
        yield {"domain": app.host, "policy": "deny"}
