import pytest

from pilotage.secrets.connector import CONNECTORS
from tests.support.stores.fake import Fake
from tests.support.stores.reading import VALUE, Reader

URL = "https://store.invalid"


@pytest.mark.parametrize(
    ("type_name", "config", "cause"),
    [
        ("vault", {"url": URL}, "token login needs token"),
        ("vault", {"url": URL, "auth": "approle", "role_id": VALUE}, "approle login needs secret_id"),
        ("vault", {"url": URL, "auth": "kubernetes"}, "kubernetes login needs role"),
        ("vault", {"url": f"https://me:{VALUE}@store.invalid", "token": VALUE}, "no user, password"),
        ("vault", {"url": "store.invalid:8200", "token": VALUE}, "url: "),
        ("vault", {"url": URL, "token": f"{VALUE}\r\nX-Other: 1"}, "one word of ASCII"),
        ("vault", {"url": URL, "token": VALUE, "namespace": "a\nb"}, "namespace: "),
        ("vault", {"url": URL, "token": VALUE, "auth_mount": "../sys"}, "auth_mount: "),
        ("vault", {"url": URL, "token": VALUE, "ca_certificate": VALUE}, "not a certificate in PEM"),
        ("doppler", {"token": "  "}, "one word of ASCII"),
        ("doppler", {"token": f"“{VALUE}”"}, "one word of ASCII"),
        ("doppler", {"tokn": VALUE}, "tokn: "),
        ("1password", {"token": VALUE}, "a Connect token needs the url"),
        ("1password", {"token": f"ops_{VALUE}", "url": URL}, "takes none"),
        ("aws-secrets", {"region": "eu-west-1"}, "give access_key_id and secret_access_key"),
        ("aws-secrets", {"region": "eu-west-1", "session_token": VALUE, "use_server_identity": True}, "not both"),
        ("aws-secrets", {"region": "store.invalid/", "use_server_identity": True}, "region: "),
        ("sops", {"age_key": "# only a comment"}, "holds no key"),
        ("sops", {"age_key": f"AGE-SECRET-KEY-1{VALUE}"}, "only AGE-SECRET-KEY-1 keys"),
        ("kubernetes", {"allowed": []}, "allowed: "),
        ("kubernetes", {"allowed": ["*"]}, "secret/NAMESPACE/NAME"),
    ],
)
def test_bad_settings_are_named_and_not_quoted(type_name, config, cause):
    assert cause in Reader(type_name, config).refused_settings()


def test_pasted_settings_are_trimmed_and_a_vault_namespace_is_sent():
    with Fake() as server:
        Reader("vault", {"url": f" {server.url}/proxy/\n", "token": f" {VALUE}\r\n", "namespace": "a/b"}).read("c/d")

    (request,) = server.requests
    assert request.path.startswith("/proxy/v1/")
    assert (request.headers["X-Vault-Token"], request.headers["X-Vault-Namespace"]) == (VALUE, "a/b")


def test_settings_do_not_show_their_credentials():
    assert VALUE not in repr(Reader("vault", {"url": URL, "token": VALUE}).open().settings)


@pytest.mark.parametrize("type_name", CONNECTORS)
def test_the_manual_names_every_setting(type_name, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "connectors.md").read_text().replace("*`", "`")
    names = [type_name, *CONNECTORS[type_name].settings_model.model_fields]
    assert [name for name in names if f"`{name}`" not in manual] == []
