import base64
import json

import pytest

from pilotage.secrets.provider import MINTING_TYPES, PROVIDERS
from pilotage.secrets.strategy import STRATEGIES
from tests.secrets.managers import MARKER, data, filled, key_pair, refusal

LOGIN = {"username": b"ann", "password": MARKER}


def auths(manager):
    return json.loads(data(manager)[".dockerconfigjson"])["auths"]


@pytest.mark.parametrize("value", [b'{"a": "b"}', b"", b"a\r\nb\n", b"'\"$x ${y}", "é😀".encode(), bytes(range(256))])
@pytest.mark.parametrize("provider", [{"type": "opaque"}, {"type": "custom", "secret_type": "example.com/a"}])
def test_a_value_arrives_byte_for_byte_even_if_it_looks_like_json(provider, value):
    assert data(filled(values={"A": value}, **provider)) == {"A": value}


def test_a_map_gives_all_its_keys_and_fills_renames_a_value():
    manager = filled(values={"db": {"a": b"1", "key.json": b"2"}, "token": b"3"}, fills={"token": ".token"})
    assert data(manager) == {"a": b"1", "key.json": b"2", ".token": b"3"}


def test_a_map_cannot_fill_one_key():
    assert "`db`: Its value is a map" in refusal(filled(values={"db": LOGIN}, fills={"db": "a"}).prepare)


def test_an_empty_map_makes_no_empty_secret():
    assert "an empty map" in refusal(filled(values={"db": {}}).prepare)


@pytest.mark.parametrize("key", ["a b", "a/b", "é", ".", "..a", "a" * 254])
def test_a_key_that_kubernetes_refuses(key):
    assert "cannot be a key" in refusal(filled(values={"A": b"1"}, fills={"A": key}).inject_into, [])


def test_a_bad_key_in_a_value_is_not_quoted():
    assert "`db`: Its value has a key" in refusal(filled(values={"db": {f"{MARKER.decode()}!": b""}}).prepare)


def test_a_secret_holds_one_mebibyte():
    half = b"x" * 2**19
    assert len(data(filled(values={"A": half, "B": half}))) == 2
    assert "`A`, `B` are over the 1 MiB" in refusal(filled(values={"A": half, "B": half + b"x"}).prepare)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_parsed_for_a_provider_that_needs_a_map(encoding):
    text = '{"username": "é",\r\n"password": 1.10, "notes": null, "url": "x"}'
    assert data(filled("basic-auth", {"db": text.encode(encoding)})) == {"username": "é".encode(), "password": b"1.10"}


@pytest.mark.parametrize(
    ("type", "values", "cause"),
    [
        ("basic-auth", {"db": MARKER}, "Set `fills` to one of username, password"),
        ("basic-auth", {"db": {MARKER.decode(): b""}}, "a map with none of username, password"),
        ("basic-auth", {"password": MARKER}, "Nothing gives `username`"),
        ("ssh", {"ssh-privatekey": b"\n"}, "is empty"),
        ("docker", {"hub": LOGIN}, "has no registry"),
        ("docker", {"hub": {"registry": MARKER, "username": b"ann"}}, "missing or empty"),
        ("docker", {"hub": {"registry": b"a", "username": b"a:b", "password": MARKER}}, "colon"),
        ("docker", {"hub": {"registry": b"a", "username": b"a", "password": b"\xff"}}, "not UTF-8"),
    ],
)
def test_bad_input_names_its_secret_and_its_cause(type, values, cause):
    message = refusal(filled(type, values).prepare)
    assert cause in message
    assert f"`{next(iter(values))}`" in message


def test_an_input_that_the_provider_lacks():
    manager = filled("ssh", {"A": b""}, fills={"A": "id_rsa"})
    assert "Choose one of ssh-privatekey, known_hosts" in refusal(manager.inject_into, [])


def test_several_registries_share_one_secret():
    values = {"hub": LOGIN | {"registry": b"docker.io"}, "U": b"bob", "P": b'"$', "username": b"c", "password": b"d"}
    fills = {"U": "localhost:5000/team/username", "P": "localhost:5000/team/password"}
    found = auths(filled("docker", values, fills=fills, registry="ghcr.io"))
    assert {name: base64.b64decode(each["auth"]) for name, each in found.items()} == {
        "docker.io": b"ann:" + MARKER,
        "localhost:5000/team": b'bob:"$',
        "ghcr.io": b"c:d",
    }
    assert found["ghcr.io"] == {"username": "c", "password": "d", "auth": "Yzpk"}


def test_a_registry_may_be_a_secret_too():
    assert list(auths(filled("docker", LOGIN | {"registry": b"quay.io\n"}))) == ["quay.io"]


def test_a_certificate_comes_as_two_values_or_as_one_map():
    certificate, key, end = key_pair()
    two = filled("tls", {"C": certificate, "K": key}, fills={"C": "tls.crt", "K": "key"})
    one = filled("tls", {"C": {"cert": certificate, "key": key}})
    for manager in (one, two):
        (effect,) = manager.prepare()
        assert data(manager) == {"tls.crt": certificate, "tls.key": key}
        assert (effect.manifest["type"], effect.expiries, effect.warnings) == ("kubernetes.io/tls", {"C": end}, ())


@pytest.mark.parametrize(("days", "verb"), [(-1, "expired"), (13, "expires")])
def test_a_certificate_near_its_end_gets_a_warning(days, verb):
    certificate, key, end = key_pair(days)
    (effect,) = filled("tls", {"cert": certificate, "key": key}).prepare()
    assert f"{verb} on {end:%Y-%m-%d}" in effect.warnings[0]


def test_a_chain_with_windows_line_endings_is_kept_as_it_is():
    certificate, key, _ = key_pair()
    chain = (certificate + key_pair()[0]).replace(b"\n", b"\r\n")
    assert data(filled("tls", {"cert": chain, "key": key}))["tls.crt"] == chain


def test_a_key_must_be_readable_and_fit_the_certificate():
    certificate, key, _ = key_pair()
    for pair, cause in [
        ((certificate, key_pair()[1]), "does not fit"),
        ((key_pair()[0] + certificate, key), "does not fit"),
        ((MARKER, key), "not a PEM certificate"),
        ((certificate, MARKER), "not a PEM private key"),
        (key_pair(passphrase=b"x")[:2], "passphrase"),
        ((b"\xef\xbb\xbf" + certificate, key), "byte order mark"),
    ]:
        assert cause in refusal(filled("tls", dict(zip(("cert", "key"), pair, strict=True))).prepare)


def test_a_custom_type_keeps_to_its_allowed_keys():
    options = {"secret_type": "example.com/api", "allowed_keys": ["id", "token"]}
    assert data(filled("custom", {"api": b'{"id": 7}', "token": b"t"}, **options)) == {"id": b"7", "token": b"t"}
    stray = filled("custom", {"api": {"id": b"7", MARKER.decode(): b""}}, **options)
    assert "a key other than id, token" in refusal(stray.prepare)


@pytest.mark.parametrize("secret_type", MINTING_TYPES)
def test_no_secret_mints_a_credential(secret_type):
    assert "would grant access" in refusal(filled, "custom", {}, secret_type=secret_type)


@pytest.mark.parametrize("kind", [*PROVIDERS.values(), *STRATEGIES.values()])
def test_a_form_can_be_made_of_every_schema(kind):
    schema = kind.options_model.model_json_schema()
    assert kind.title
    assert "$defs" not in schema
    assert all(field["title"] and field["description"] for field in schema["properties"].values())
