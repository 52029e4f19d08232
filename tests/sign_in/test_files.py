"""What `auth` blocks yield for each identity provider."""

import base64
import json

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from pilotage import inert_yaml
from pilotage.cli.main import main
from pilotage.project.free_form import SettingsError
from pilotage.secrets.client_secrets import digest
from pilotage.sign_in.gathering import download
from tests.project.builders import cluster, resolve, template, tree

CALLBACK = "https://web.example.com/cb"
OIDC = {"provider": "authelia", "type": "oidc", "app_name": "my-web", "config": {"redirect_uris": [CALLBACK]}}
VARIABLES = "substitutions: [{name: domain, default: example.com}, {name: key, default: hunter2, sensitive: true}]"


class Blueprint(yaml.SafeLoader):
    """Reads a tagged value as a map of one entry."""


Blueprint.add_multi_constructor(
    "!",
    lambda loader, tag, node: {
        f"!{tag}": node.value if isinstance(node, yaml.ScalarNode) else loader.construct_sequence(node, deep=True)
    },
)


def files(*blocks):
    return template("web", *(f"{VARIABLES}, auth: {json.dumps(each)}" for each in blocks))


def loaded(*blocks):
    return yaml.load(download(resolve(files(*blocks)), blocks[0]["provider"]), Blueprint)


def configured(block, **config):
    return block | {"config": block.get("config", {}) | config}


def test_authelia_gets_clients_and_rules_with_variables_put_in():
    own = {"domain": "api.example.com", "policy": "one_factor", "methods": ["GET"]}
    proxy = {"provider": "authelia", "type": "proxy", "app_name": "wiki", "external_host": "wiki.${domain}:8443"}
    assert loaded(
        OIDC | {"app_display_name": "Web", "external_host": "https://web.${domain}/"},
        configured(proxy, skip_path_regex="^/health$\n\n", networks=["10.0.0.0/8"], access_control=[own]),
    ) == {
        "identity_providers": {
            "oidc": {
                "clients": [
                    {
                        "client_id": "my-web",
                        "client_name": "Web",
                        "client_secret": "${MY_WEB_CLIENT_SECRET}",
                        "public": False,
                        "authorization_policy": "two_factor",
                        "require_pkce": True,
                        "pkce_challenge_method": "S256",
                        "redirect_uris": [CALLBACK],
                        "scopes": ["openid", "profile", "email", "groups"],
                        "response_types": ["code"],
                        "grant_types": ["authorization_code"],
                        "token_endpoint_auth_method": "client_secret_basic",
                    }
                ]
            }
        },
        "access_control": {
            "default_policy": "two_factor",
            "rules": [
                {"domain": "web.example.com", "policy": "two_factor"},
                own | {"domain": ["api.example.com"]},
                {"domain": "wiki.example.com", "policy": "bypass", "resources": ["^/health$"]},
                {"domain": "wiki.example.com", "policy": "two_factor", "networks": ["10.0.0.0/8"]},
            ],
        },
    }


def test_a_public_client_has_no_secret_and_pkce_can_be_turned_off():
    (client,) = loaded(configured(OIDC, public=True, require_pkce=False))["identity_providers"]["oidc"]["clients"]
    assert client["token_endpoint_auth_method"] == "none"
    assert not {"client_secret", "pkce_challenge_method"} & client.keys()


def test_a_subject_keeps_everyone_else_out():
    made = loaded(configured(OIDC | {"external_host": "web.example.com"}, subject="group:admins"))
    oidc, only = made["identity_providers"]["oidc"], {"policy": "two_factor", "subject": ["group:admins"]}
    policy = oidc["authorization_policies"][oidc["clients"][0]["authorization_policy"]]
    assert policy == {"default_policy": "deny", "rules": [only]}
    host = {"domain": "web.example.com"}
    assert made["access_control"]["rules"] == [host | only, host | {"policy": "deny"}]


def test_authentik_gets_a_provider_and_an_application_for_each():
    base = {"provider": "authentik"}
    made = loaded(
        OIDC | base | {"type": "oauth2", "app_display_name": "!Env SECRET_KEY", "app_group": "Shop"},
        base | {"type": "saml", "app_name": "crm", "config": {"acs_url": "https://crm.${domain}/acs"}},
        base | {"type": "proxy", "app_name": "wiki", "external_host": "wiki.example.com"},
    )
    assert (made["version"], made["metadata"]) == (1, {"name": "prod-blueprint"})
    oauth2, application, saml, _, proxy, _ = made["entries"]
    assert [each["model"] for each in (oauth2, saml, proxy)] == [
        f"authentik_providers_{each}.{each}provider" for each in ("oauth2", "saml", "proxy")
    ]
    assert application == {
        "model": "authentik_core.application",
        "identifiers": {"slug": "my-web"},
        "attrs": {"name": "!Env SECRET_KEY", "provider": {"!KeyOf": oauth2["id"]}, "group": "Shop"},
    }
    flow = {"!Find": ["authentik_flows.flow", ["slug", "default-provider-invalidation-flow"]]}
    assert [each["attrs"]["invalidation_flow"] for each in (oauth2, saml, proxy)] == [flow] * 3
    assert oauth2["attrs"]["redirect_uris"] == [{"matching_mode": "strict", "url": CALLBACK}]
    assert oauth2["attrs"]["client_secret"] == {"!Env": "MY_WEB_CLIENT_SECRET"}
    assert oauth2["attrs"]["grant_types"] == ["authorization_code", "refresh_token"]
    assert [saml["attrs"][key] for key in ("acs_url", "issuer_override")] == ["https://crm.example.com/acs", "crm"]
    assert [proxy["attrs"][key] for key in ("external_host", "mode")] == ["https://wiki.example.com", "forward_single"]


@settings(max_examples=150, deadline=None)
@given(st.text(st.sampled_from([*"${}!\"'\\:#,[]-&* \n\ta1Ny.é", "\x85", "\u2028", "\0", "😀"]), max_size=8))
def test_any_text_stays_text(text):
    written = inert_yaml.dump({"map": {text: text}, "found": inert_yaml.Tagged("!Find", [[text]])})
    assert yaml.load(written, Blueprint) == {"map": {text: text}, "found": {"!Find": [[text]]}}
    assert not [each for each in ("{{", "${", "$a", "$$") if each in written]


def test_a_digest_is_as_authelia_writes_it():
    """The example in Authelia's documentation of clients."""
    made = digest("insecure_secret", base64.b64decode("c8p78n7pUMln0jzvd4aK4Q=="))
    assert made.startswith("$pbkdf2-sha512$310000$c8p78n7pUMln0jzvd4aK4Q$JNRBzwAo0ek5qKn50cFzz")
    assert made.endswith("PK0hjf.9yHxzQGZziziccp6Yng")


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ([OIDC | {"config": {}}], "`config.redirect_uris` is missing"),
        ([configured(OIDC, policy="deny")], "would not reach OpenID Connect"),
        ([OIDC, OIDC | {"provider": "authelai"}], "web/second: `provider` must be authelia or authentik"),
        ([OIDC | {"type": "saml"}], "`type` must be one of oidc, proxy, header"),
        ([OIDC | {"app_name": "a b"}], "client id must be"),
        ([OIDC | {"external_host": "https://[x"}], "`external_host` must be an address"),
        ([OIDC | {"external_host": "${nowhere}"}], "nowhere has no value"),
        ([OIDC | {"app_display_name": "${key}"}], "cannot take the secret key"),
        ([configured(OIDC, subjects=["group:a"])], "Did you mean 'subject'"),
        ([configured(OIDC, subject=["admins"])], "start with user:"),
        ([configured(OIDC, redirect_uris=["/cb"])], "must be a whole URL"),
        ([configured(OIDC, client_secret="hunter2")], "never the value"),
        ([configured(OIDC, client_secret="${domain}")], "mark it `sensitive`"),
        ([configured(OIDC, additional_options={"client_secret": "hunter2"})], "cannot have `client_secret`"),
        ([OIDC, OIDC | {"app_name": "my_web"}], "web/second: Its `app_name` clashes with that of web/app"),
        ([{"provider": "authentik", "type": "saml", "app_name": "a"}], "`config.acs_url` is missing"),
        ([{"provider": "authentik", "type": "proxy", "app_name": "a"}], "`external_host` is missing"),
    ],
)
def test_a_fault_is_named_without_its_value(blocks, message):
    with pytest.raises(SettingsError, match=message) as raised:
        loaded(*blocks)
    assert "hunter2" not in str(raised.value)


def test_the_commands_export_render_and_validate(tmp_path):
    def run(block, sign_in, *arguments):
        for path, content in tree(files(block), cluster(f"templates: [{{name: web}}]\nsign_in: {sign_in}")).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        return CliRunner().invoke(main, [*arguments, str(tmp_path)]).stdout

    delivered, faulty = "{authelia: {namespace: auth, default_policy: deny}}", OIDC | {"config": {}}
    exported = yaml.safe_load(run(OIDC, delivered, "export", "--cluster=prod", "authelia"))
    assert exported["access_control"] == {"default_policy": "deny"}
    rendered = run(configured(OIDC, client_secret="${key}"), delivered, "render", "--cluster=prod")
    assert ("name: pilotage-authelia" in rendered, "hunter2" in rendered) == (True, False)
    for sign_in, severity in (("{}", "warning"), (delivered, "error")):
        (problem,) = json.loads(run(faulty, sign_in, "validate", "--build", "--json"))["problems"]
        assert (problem["severity"], problem["file"], problem["line"]) == (severity, "templates/web/template.yaml", 6)
