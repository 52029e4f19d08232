import pytest

from pilotage.secrets.references import Address, StoreError
from tests.support.stores.reading import AWKWARD, AWKWARD_BYTES, VALUE, Reader


@pytest.fixture
def store(doppler):
    doppler.secrets["shop/prd"]["PASSWORD"] = VALUE
    return Reader("doppler", doppler.config)


def test_values_arrive_unchanged_and_without_dopplers_own(doppler, store):
    doppler.secrets["shop/odd"] = AWKWARD | {"EMPTY": ""}
    assert store.read("shop/odd#*") == AWKWARD_BYTES | {"EMPTY": b""}
    assert store.read_all(["shop/odd#LINES", "shop/odd#EMPTY"]) == [AWKWARD_BYTES["LINES"], b""]


def test_references_arrive_expanded(doppler, store):
    doppler.secrets["shop/prd"]["URL"] = "db://me:${PASSWORD}@db"
    assert store.read("shop/prd#URL") == f"db://me:{VALUE}@db".encode()


def test_500_secrets_from_one_config_cost_one_request(doppler, store):
    doppler.secrets["shop/prd"] = {f"S{number}": f"v{number}" for number in range(500)}

    assert store.read_all(f"shop/prd#S{number}" for number in range(500)) == [b"v%d" % each for each in range(500)]
    assert len(doppler.requests) == 1


def test_a_secret_may_be_missing_but_a_config_may_not(doppler, store):
    doppler.secrets["shop/prd"]["NULL"] = None
    assert "no secret `GONE`" in store.missing("shop/prd#GONE")
    assert "no secret `NULL`" in store.missing("shop/prd#NULL")
    assert "no such config `shop/typo`" in store.failure("shop/typo#PASSWORD")
    assert store.read_all(["shop/typo#PASSWORD", "shop/prd#PASSWORD"])[1] == VALUE.encode()


@pytest.mark.parametrize("key", ["PASSWORD", "*"])
def test_a_withheld_secret_is_neither_missing_nor_left_out(doppler, store, key):
    doppler.restricted.add("PASSWORD")
    assert "withholds the restricted secret `PASSWORD`" in store.failure(f"shop/prd#{key}")


def test_a_service_token_reads_its_own_config_and_no_other(doppler, store):
    doppler.token, doppler.only = "dp.st.prd.marker", "shop/prd"
    doppler.secrets["shop/dev"]["PASSWORD"] = "other"
    store = store.but(token=doppler.token)

    assert store.read("#PASSWORD") == VALUE.encode()
    assert store.names() == ["PASSWORD"]
    assert "refused to give the config `shop/dev`" in store.failure("shop/dev#PASSWORD")


@pytest.mark.parametrize(("path", "completed"), [("", "shop/prd"), ("web", "web/prd"), ("/dev", "shop/dev")])
def test_the_settings_and_the_secrets_name_complete_an_address(store, path, completed):
    connector = store.but(project="shop", config="prd").open()
    assert connector.address_for("PASSWORD", Address(path=path)) == Address(path=completed, key="PASSWORD")


@pytest.mark.parametrize(
    ("place", "cause"),
    [("shop#A", "project/config"), ("shop/prd/x#A", "project/config"), ("shop/prd#A@1", "keeps no versions")],
)
def test_a_bad_address_costs_no_request(doppler, store, place, cause):
    assert cause in store.failure(place)
    assert not doppler.requests


def test_a_path_adds_nothing_to_the_query(doppler, store):
    assert "no such config" in store.failure("shop/x&config=prd#PASSWORD")


def test_listing_turns_pages_and_fetches_no_value(doppler, store):
    doppler.secrets |= {f"p{number:03}/prd": {} for number in range(120)}

    assert len(store.names()) == 121
    assert store.names("shop/") == ["shop/prd"]
    assert store.names("shop/prd") == ["shop/prd#PASSWORD"]
    assert not any(each.path.endswith("/secrets") for each in doppler.requests)


def test_checking(store):
    assert store.but(project="shop", config="prd").check() == "Signed in to Doppler. Secrets in shop/prd: 1."
    with pytest.raises(StoreError, match="refused the token"):
        store.but(token="dp.sa.wrong").check()


def test_the_interval_grows_with_configs_and_not_with_secrets(store):
    addresses = [Address(path=path, key=key) for path in ("a/b", "a/c") for key in "XYZ"]
    assert store.open().seconds_between_refreshes(addresses) == 10
