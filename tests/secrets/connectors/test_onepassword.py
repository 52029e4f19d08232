import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ed25519

from pilotage.secrets.references import StoreError
from tests.support.stores.onepassword import new_id
from tests.support.stores.reading import AWKWARD, AWKWARD_BYTES, BINARY, VALUE, Reader


@pytest.fixture
def store(onepassword):
    onepassword.put("Shop/Database", {"password": VALUE, "admin/password": "admin's", "admin/host": "db", "blank": ""})
    return Reader("1password", onepassword.config)


def test_fields_and_files_arrive_unchanged(onepassword, store):
    onepassword.put('Shop/Café "50%"', AWKWARD | {"store.p12": BINARY})
    assert store.read('Shop/Café "50%"') == AWKWARD_BYTES
    assert store.read('Shop/Café "50%"#store.p12') == BINARY


def test_sections_case_and_ids(onepassword, store):
    item = onepassword.items[0]
    by_id = f"{item['vault']['id']}/{item['id']}#{item['fields'][0]['id']}"
    places = [by_id, "shop/DATABASE#Password", "Shop/Database#Admin/password", "Shop/Database#host"]

    assert store.read_all(places) == [VALUE.encode(), VALUE.encode(), b"admin's", b"db"]
    assert store.read("Shop/Database#blank") == b""


def test_a_name_that_repeats_is_never_guessed(onepassword, store):
    onepassword.put("Shop/Two", {"a/key": VALUE, "b/key": VALUE})
    assert "more than one `key`" in store.failure("Shop/Two#key")
    assert "have one name" in store.failure("Shop/Two")

    onepassword.items.append(onepassword.items[0] | {"id": new_id()})
    assert "more than one item named `Database`" in store.failure("Shop/Database#password")
    twins = [name for name in store.names("Shop/") if name != "Shop/Two"]
    assert store.read_all(f"{name}#password" for name in twins) == [VALUE.encode()] * 2


def test_an_item_or_a_field_may_be_missing_but_a_vault_may_not(store):
    assert "no item `Shop/Gone`" in store.missing("Shop/Gone#password")
    assert "no field or file `other/password`" in store.missing("Shop/Database#other/password")
    assert "no vault `Payroll`" in store.failure("Payroll/Database#password")


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("Shop#password", "Write vault/item"),
        ("Shop/Database/password", "Write vault/item"),
        ("Shop/Database#password@2", "keeps no versions"),
        ("Shop/Database#password?attribute=type", "is not supported"),
        ("Shop/Database#password?attribute=otp", "not a one-time password"),
        ("Shop/Database#password?ssh-format=openssh", "not an SSH private key"),
    ],
)
def test_a_bad_address(store, place, cause):
    assert cause in store.failure(place)


def test_a_one_time_password(onepassword, store):
    item = onepassword.put("Shop/Login", {"code": "otpauth://totp/a?secret=SEED", "user": "me"})
    item["fields"][0] |= {"type": "OTP", "totp": "012345"}
    assert store.read_all(["Shop/Login#code?attribute=otp", "Shop/Login"]) == [b"012345", {"user": b"me"}]


def test_an_openssh_key_is_the_same_key_at_every_reading(onepassword, store):
    key = ed25519.Ed25519PrivateKey.generate()
    pem = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    onepassword.put("Shop/Deploy", {"private key": pem.decode()})
    first, second = (store.read("Shop/Deploy#private key?ssh-format=openssh") for _ in range(2))

    assert first == second
    assert forms.load_ssh_private_key(first, None).public_key() == key.public_key()


def test_each_list_and_item_is_fetched_once(onepassword, store):
    onepassword.put("Shop/Many", {f"f{number}": "v" for number in range(50)})
    store.read_all([*(f"Shop/Many#f{number}" for number in range(50)), "Shop/Database#password", "Shop/Gone#a"])
    assert len(onepassword.requests) == 4


def test_a_proxys_page_is_not_taken_for_a_file(onepassword, store, monkeypatch):
    onepassword.put("Shop/Files", {"a.bin": BINARY})
    answer = onepassword.answer
    page = 200, b"<html>Sign in</html>"
    monkeypatch.setattr(onepassword, "answer", lambda sent: page if sent.path.endswith("/content") else answer(sent))
    assert "is not one that" in store.failure("Shop/Files#a.bin")


@pytest.mark.parametrize("status", [403, 404])
def test_a_vault_that_is_listed_and_then_refused_is_a_failure(onepassword, store, monkeypatch, status):
    answer, refusal = onepassword.answer, onepassword.error(status, VALUE)
    monkeypatch.setattr(onepassword, "answer", lambda sent: refusal if "/items" in sent.path else answer(sent))
    assert f"refused what it had listed (HTTP {status})" in store.failure("Shop/Database#password")


def test_listing_gives_names_that_can_be_read(store):
    assert store.names() == ["Shop/"]
    assert store.names("Shop/") == ["Shop/Database"]
    keys = store.names("Shop/Database")
    assert keys == [f"Shop/Database#{key}" for key in ("admin/host", "admin/password", "blank", "password")]
    assert store.read_all(keys) == [b"db", b"admin's", b"", VALUE.encode()]


def test_checking(store):
    assert store.check() == "Signed in to 1Password. Vaults in reach: 1."
    with pytest.raises(StoreError, match="refused the token"):
        store.but(token="wrong").check()
