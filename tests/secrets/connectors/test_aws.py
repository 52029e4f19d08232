import json
import logging
import os
import sys

import pytest

from pilotage.secrets.references import StoreError
from tests.support.stores.aws import Moto, operation_of
from tests.support.stores.reading import AWKWARD, AWKWARD_BYTES, BINARY, VALUE, Reader


@pytest.fixture(scope="module")
def moto():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, os.devnull)
        with Moto() as server:
            server.put("shop/db", json.dumps({"password": VALUE, "port": 5432}))
            server.put("shop/keys/text", VALUE)
            yield server


@pytest.fixture
def store(moto):
    moto.requests.clear()
    yield Reader("aws-secrets", moto.config)
    moto.denied.clear()
    moto.recover()


def operations(moto):
    return [operation_of(each) for each in moto.requests]


def test_text_json_and_binary_arrive_unchanged(moto, store):
    for name, value in (AWKWARD | {"all": json.dumps(AWKWARD), "binary": BINARY}).items():
        moto.put(f"odd/{name}", value)
    places = [*(f"odd/{name}" for name in AWKWARD), *(f"odd/all#{name}" for name in AWKWARD), "odd/binary"]

    assert store.read_all(places) == [*AWKWARD_BYTES.values(), *AWKWARD_BYTES.values(), BINARY]
    assert store.read("odd/binary") == BINARY


def test_stages_version_ids_and_arns(moto, store):
    first = moto.put("rotated", "first")
    moto.client.put_secret_value(SecretId="rotated", SecretString="second")
    places = ["rotated", first["ARN"], "rotated@AWSPREVIOUS", f"rotated@{first['VersionId']}"]
    assert store.read_all(places) == [b"second", b"second", b"first", b"first"]


def test_what_is_missing(store):
    assert "does not have the secret `gone`" in store.missing("gone")
    assert store.read_all(["gone", "shop/db#user", "shop/db#port"], "default") == [b"default", b"default", b"5432"]
    assert "not a JSON object" in store.failure("shop/keys/text#password")


@pytest.mark.parametrize("others", [[], ["shop/db"]], ids=["alone", "in a batch"])
def test_a_secret_scheduled_for_deletion_is_a_failure(moto, store, others):
    name = f"doomed{len(others)}"
    moto.put(name, VALUE)
    moto.client.delete_secret(SecretId=name)
    assert "scheduled for deletion" in str(store.read_all([name, *others], "default")[0])


def test_twenty_secrets_cost_one_request(moto, store):
    names = [moto.put(f"many/{number}", str(number))["Name"] for number in range(21)]
    moto.requests.clear()

    assert store.read_all(names) == [b"%d" % number for number in range(21)]
    assert operations(moto) == ["BatchGetSecretValue"] * 2


def test_the_right_to_get_values_is_enough(moto, store):
    moto.denied |= {"BatchGetSecretValue", "ListSecrets"}
    assert store.read_all(["shop/db#password", "shop/keys/text"]) == [VALUE.encode()] * 2
    assert "may not list secrets" in store.check()


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (400, "AccessDeniedException", "denied access to the secret `shop/db`"),
        (400, "DecryptionFailure", "cannot decrypt"),
        (400, "UnrecognizedClientException", "refused the credentials"),
        (400, "ThrottlingException", "throttling"),
        (500, "InternalServiceError", "is failing"),
        (400, VALUE, "is not one that"),
    ],
)
def test_a_refusal_is_told_and_not_retried(moto, store, status, code, cause):
    moto.fail(*moto.error(status, VALUE, code))
    assert cause in store.failure("shop/db#password")
    assert len(moto.requests) == 1


@pytest.mark.parametrize("body", [b"", b"[]", f"<html>{VALUE}</html>".encode()])
def test_an_answer_from_something_else(moto, store, body):
    moto.fail(200, body)
    assert "is not one that" in store.failure("shop/db")


def test_down(store, dead_url):
    assert "cannot be reached" in store.but(url=dead_url).failure("shop/db")


def test_listing_gives_names(moto, store):
    assert "shop/" in store.names()
    assert store.names("shop/") == ["shop/db", "shop/keys/"]
    assert set(operations(moto)) == {"ListSecrets"}
    assert store.names("shop/db") == ["shop/db#password", "shop/db#port"]


def test_checking(moto, store):
    assert store.check() == "Signed in to AWS Secrets Manager in eu-west-1."
    moto.fail(*moto.error(400, "Expired", "ExpiredTokenException"))
    with pytest.raises(StoreError, match="refused the credentials"):
        store.check()


def test_the_servers_identity_is_used_only_when_asked_for(moto, store, monkeypatch):
    own = store.but(access_key_id=None, secret_access_key=None, use_server_identity=True)
    assert "gives no identity" in own.failure("shop/db")

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.setenv(name, "SERVERS")
    assert store.read("shop/keys/text") == own.read("shop/keys/text") == VALUE.encode()
    assert ["SERVERS" in str(each.headers) for each in moto.requests] == [False, True]


def test_debug_logs_hold_no_value(store, caplog):
    caplog.set_level(logging.NOTSET, "botocore")
    caplog.set_level(logging.DEBUG)
    assert store.read("shop/keys/text") == VALUE.encode()
    assert caplog.text
    assert VALUE not in caplog.text


def test_without_the_extra(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    assert "pilotage[aws]" in store.failure("shop/db")
