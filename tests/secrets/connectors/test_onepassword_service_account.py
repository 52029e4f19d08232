"""The SDK's Python half is real, and checks the answers against its own types. Its native core is replaced."""

import asyncio
import base64
import json
import sys

import pytest
from onepassword import client as sdk
from onepassword.errors import RateLimitExceededException

from pilotage.secrets.connectors.onepassword import service_account
from pilotage.secrets.references import Address
from tests.support.stores.reading import AWKWARD, AWKWARD_BYTES, BINARY, VALUE, Reader

TOKEN = "ops_" + base64.urlsafe_b64encode(b'{"signInAddress": "127.0.0.1"}').decode().rstrip("=")
DATES = {"createdAt": "2026-01-01T00:00:00Z", "updatedAt": "2026-01-01T00:00:00Z"}
COUNTS = {"activeItemCount": 1, "contentVersion": 1, "attributeVersion": 1}
VAULT = {"id": "v1", "title": "Shop", "description": "", "vaultType": "userCreated", **COUNTS, **DATES}
OVERVIEW = {"id": "i1", "title": "Db", "category": "Login", "vaultId": "v1", "websites": [], "tags": [], **DATES}


def field(title, value, kind="Concealed", **more):
    return {"id": f"id-{title}", "title": title, "fieldType": kind, "value": value, **more}


ITEM = OVERVIEW | {
    "version": 1,
    "notes": "a note",
    "sections": [{"id": "s1", "title": "admin"}],
    "files": [{"attributes": {"id": "f1", "name": "a.p12", "size": 256}, "sectionId": "s1", "fieldId": "x"}],
    "document": {"id": "f2", "name": "document.bin", "size": 256},
    "fields": [
        *(field(title, value) for title, value in AWKWARD.items()),
        field("password", VALUE, sectionId="s1"),
        field("code", "otpauth://seed", "Totp", details={"type": "Otp", "content": {"code": "012345"}}),
        field("passkey", "", "Unsupported"),
    ],
}
ANSWERS = {
    "VaultsList": [VAULT],
    "ItemsList": [OVERVIEW | {"state": "active"}],
    "ItemsGet": ITEM,
    "ItemsFilesRead": list(BINARY),
}


class Core:
    def __init__(self):
        self.calls, self.failure, self.delay = [], None, 0

    async def init_client(self, config):
        self.calls.append("sign in")
        assert config["serviceAccountToken"] == TOKEN
        return "1"

    async def invoke(self, request):
        self.calls.append(request["invocation"]["parameters"]["name"])
        await asyncio.sleep(self.delay)
        if self.failure:
            raise self.failure
        return json.dumps(ANSWERS[self.calls[-1]])

    def release_client(self, _):
        self.calls.append("release")


@pytest.fixture
def core(monkeypatch):
    core = Core()
    monkeypatch.setattr(sdk, "UniffiCore", lambda: core)
    return core


@pytest.fixture
def store(core):
    return Reader("1password", {"token": TOKEN})


def test_an_items_fields_arrive_unchanged_for_one_read(core, store):
    assert store.read_all(f"Shop/Db#{name}" for name in AWKWARD) == list(AWKWARD_BYTES.values())
    assert core.calls == ["sign in", "VaultsList", "ItemsList", "ItemsGet", "release"]


def test_sections_notes_codes_and_files(store):
    keys = ["admin/password", "notesPlain", "code?attribute=otp", "admin/a.p12", "document.bin"]
    assert store.read_all(f"Shop/Db#{key}" for key in keys) == [VALUE.encode(), b"a note", b"012345", BINARY, BINARY]
    assert "Shop/Db#admin/password" in store.names("Shop/Db")
    assert "no item" in store.missing("Shop/Gone#a")


def test_a_field_that_the_sdk_cannot_read_is_not_empty(store):
    assert "cannot read the type" in store.failure("Shop/Db#passkey")


def test_a_used_up_allowance_ends_the_round_for_an_hour(core, store):
    core.failure = RateLimitExceededException(VALUE)
    assert [each.retry_after for each in store.read_all(["Shop/A#a", "Shop/B#b"])] == [3600, 3600]
    assert core.calls == ["sign in", "VaultsList", "release"]


def test_the_sdks_words_are_not_repeated(core, store):
    core.failure = Exception(f"{TOKEN} {VALUE}")
    assert "did not let the service account list vaults" in store.failure("Shop/Db#a")


def test_no_answer(core, store, monkeypatch):
    core.delay = 60
    monkeypatch.setattr(service_account, "TIMEOUT_SECONDS", 0.05)
    assert "did not answer in time" in store.failure("Shop/Db#a")


@pytest.mark.parametrize("token", [TOKEN[:21], TOKEN[:30], "ops_e30"])
def test_a_token_that_was_cut_short(core, store, token):
    assert "not whole" in store.but(token=token).failure("Shop/Db#a")
    assert not core.calls


def test_the_tokens_host_must_be_listed(core, store, monkeypatch):
    monkeypatch.setenv("PILOTAGE_OUTBOUND_HOSTS", "vault.invalid")
    assert "not in PILOTAGE_OUTBOUND_HOSTS" in store.failure("Shop/Db#a")
    assert not core.calls


def test_without_the_extra(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "onepassword.client", None)
    assert "pilotage[onepassword]" in store.failure("Shop/Db#a")


@pytest.mark.parametrize("items", [1, 40])
def test_refreshing_leaves_most_of_the_smallest_daily_allowance(store, items):
    seconds = store.open().seconds_between_refreshes([Address(path=f"Shop/{number}") for number in range(items)])
    assert 24 * 3600 / seconds * (3 + items) <= 250
