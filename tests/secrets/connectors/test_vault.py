import secrets

import pytest

from pilotage.secrets.connectors import vault as vault_connector
from pilotage.secrets.references import StoreError
from tests.secrets.connectors.manual import example
from tests.support.stores.reading import AWKWARD, AWKWARD_BYTES, VALUE, Reader

pytestmark = pytest.mark.slow


@pytest.fixture
def store(vault):
    return Reader("vault", vault.config)


@pytest.fixture
def db(vault):
    vault.put("shop/db", {"password": VALUE})
    return f"{vault.mount}/shop/db"


@pytest.fixture
def policy(vault):
    """The policy that the manual gives."""
    rules = example("capabilities", "connectors.md").replace('"secret/', f'"{vault.mount}/')
    vault.call("PUT", f"sys/policies/acl/{vault.mount}", {"policy": rules})
    return vault.mount


def new_token(vault, policy):
    return vault.call("POST", "auth/token/create", {"policies": [policy]})["auth"]["client_token"]


def tokens(vault):
    return set(vault.call("LIST", "auth/token/accessors")["data"]["keys"])


def enable_login(vault, kind):
    mount = f"{kind}-{secrets.token_hex(4)}"
    vault.call("POST", f"sys/auth/{mount}", {"type": kind})
    return mount


def test_values_arrive_unchanged_from_kv_2(vault, store):
    vault.put("odd", AWKWARD)
    assert store.read(f"{vault.mount}/odd") == AWKWARD_BYTES
    assert store.read(f"{vault.mount}/odd#LINES") == AWKWARD_BYTES["LINES"]


def test_values_arrive_unchanged_from_kv_1_under_a_mount_with_a_slash(vault, store):
    mount = vault.enable(f"team/{vault.mount}", version=1)
    vault.call("POST", f"{mount}/data/odd", AWKWARD | {"data": "plain"})

    assert store.read(f"{mount}/data/odd") == AWKWARD_BYTES | {"data": b"plain"}
    assert store.names("team/") == [f"{mount}/"]
    assert store.names(f"{mount}/data/") == [f"{mount}/data/odd"]
    assert "Write it, or correct the path" in store.missing(f"{mount}/data/gone#a")
    assert "Only KV 2 has versions" in store.failure(f"{mount}/data/odd@1")


def test_dotted_keys_nulls_and_other_json(vault, store):
    vault.put("a", {"key.json": "x", "key": {"json": "y", "list": [1, "é"]}, "null": None, "on": True, "empty": ""})
    path = f"{vault.mount}/a"

    keys = ("key.json", "key.list", "key.list.1", "on", "empty")
    assert store.read_all(f"{path}#{key}" for key in keys) == [b"x", '[1,"é"]'.encode(), "é".encode(), b"true", b""]
    assert "no value for `null`" in store.missing(f"{path}#null")
    assert set(store.read(path)) == {"key.json", "key", "on", "empty"}


@pytest.mark.parametrize("name", ["a b", "50%2Fx", "what?version=1", "ünï"])
def test_a_path_is_text_and_not_part_of_the_url(vault, store, name):
    vault.put(name, {"a": VALUE})
    assert store.read(f"{vault.mount}/{name}#a") == VALUE.encode()


def test_versions(vault, store, db):
    vault.put(db, {"password": "second"})
    assert store.read_all([f"{db}#password", f"{db}#password@1"]) == [b"second", VALUE.encode()]
    assert "has no secret" in store.missing(f"{db}#password@3")
    assert "they are numbers" in store.failure(f"{db}#password@latest")


def test_only_what_vault_says_is_absent_is_missing(vault, store, db):
    assert "has no secret" in store.missing(f"{vault.mount}/gone#password")
    assert "no value for `user`" in store.missing(f"{db}#user")
    assert "no key/value mount" in store.failure("typo/shop/db#password")
    assert "no slash at either end" in store.failure(f"{db}/#password")
    vault.delete(db)
    assert "was deleted" in store.missing(f"{db}#password")


@pytest.mark.parametrize("path", ["auth/token/lookup-self#id", "sys/mounts", "cubbyhole/a"])
def test_no_other_engine_is_read(store, path):
    assert "no key/value mount" in store.failure(path)


def test_listing_gives_names(vault, store, db):
    assert f"{vault.mount}/" in store.names()
    assert store.names(f"{vault.mount}/") == [f"{vault.mount}/shop/"]
    assert store.names(f"{vault.mount}/shop/") == [db]
    assert store.names(db) == [f"{db}#password"]
    assert store.names(f"{vault.mount}/nothing/") == []


def test_a_refused_path_fails_alone(vault, store, db, policy):
    vault.put("payroll/db", {"password": VALUE})
    narrow, forbidden = store.but(token=new_token(vault, policy)), f"{vault.mount}/payroll/db#password"

    assert narrow.read_all([forbidden, f"{db}#password"])[1] == VALUE.encode()
    assert "refused to read" in narrow.failure(forbidden)
    assert narrow.names(f"{vault.mount}/") == [f"{vault.mount}/payroll/", f"{vault.mount}/shop/"]
    assert narrow.names(f"{vault.mount}/shop/") == [db]
    assert narrow.check().endswith(f"in reach: {vault.mount}/.")
    with pytest.raises(StoreError, match=r"refused to list .* Type a deeper path"):
        narrow.names(f"{vault.mount}/payroll/")


@pytest.mark.parametrize("section", ["data", "metadata"])
def test_a_path_copied_from_a_policy_is_corrected(vault, store, db, policy, section):
    narrow, copied = store.but(token=new_token(vault, policy)), f"{vault.mount}/{section}/shop/"
    advice = f"Leave out KV 2's `{section}/`, which Pilotage adds itself: `{db}`."
    assert store.missing(f"{copied}db#password").endswith(advice)
    assert narrow.failure(f"{copied}db#password").endswith(advice)
    with pytest.raises(StoreError, match="Leave out"):
        narrow.names(copied)
    vault.put(f"{section}/shop/db", {"password": "in a folder of that name"})
    assert store.read(f"{copied}db#password") == b"in a folder of that name"


def test_a_given_token_lasts_until_it_is_revoked(vault, store, db, policy):
    own = store.but(token=new_token(vault, policy))
    assert own.read(db) == own.read(db) == {"password": VALUE.encode()}
    vault.call("POST", "auth/token/revoke", {"token": own.config["token"]})
    assert "refused the token" in own.failure(db)


def test_sealed_and_then_unsealed(vault, store, db):
    vault.seal()
    assert store.failure(db) == "Vault is sealed. Unseal it."
    with pytest.raises(StoreError, match="sealed"):
        store.check()
    vault.unseal()
    assert store.read(f"{db}#password") == VALUE.encode()


def test_throttled(vault, store, db):
    quota = f"sys/quotas/rate-limit/{vault.mount}"
    vault.call("POST", quota, {"path": f"{vault.mount}/", "rate": 1, "interval": "10m"})
    store.read(db)

    assert "throttling" in store.failure(db)
    assert store.read(db).retry_after > 0


def test_approle_login_leaves_no_token_behind(vault, db, policy):
    mount = enable_login(vault, "approle")
    role = f"auth/{mount}/role/pilotage"
    vault.call("POST", role, {"token_policies": [policy]})
    proof = vault.call("GET", f"{role}/role-id")["data"]
    proof["secret_id"] = vault.call("POST", f"{role}/secret-id")["data"]["secret_id"]
    store = Reader("vault", {"url": vault.url, "auth": "approle", "auth_mount": f"/{mount}/", **proof})
    before = tokens(vault)

    assert store.read(f"{db}#password") == VALUE.encode()
    assert "refused to read" in store.failure(f"{vault.mount}/payroll")
    assert tokens(vault) == before
    assert "refused the approle login" in store.but(secret_id="wrong-secret").failure(db)
    assert "at auth/approle " in store.but(auth_mount="").failure(db)


def test_kubernetes_login_is_reviewed_by_the_api_server(vault, db, policy, lab, live_namespace, tmp_path, monkeypatch):
    def token_of(account):
        lab.kubectl("-n", live_namespace, "create", "serviceaccount", account)
        return lab.kubectl("-n", live_namespace, "create", "token", account, "--audience=vault")

    mount, mounted = enable_login(vault, "kubernetes"), tmp_path / "token"
    cluster = {"kubernetes_host": lab.server, "kubernetes_ca_cert": (lab.folder / "ca.crt").read_text()}
    lab.kubectl("-n", live_namespace, "create", "serviceaccount", "reviewer")
    rights = "--clusterrole=system:auth-delegator", f"--serviceaccount={live_namespace}:reviewer"
    lab.kubectl("create", "clusterrolebinding", live_namespace, *rights)
    reviewer = lab.kubectl("-n", live_namespace, "create", "token", "reviewer").strip()
    vault.call("POST", f"auth/{mount}/config", cluster | {"token_reviewer_jwt": reviewer, "disable_local_ca_jwt": True})
    bound = {"bound_service_account_names": ["pilotage"], "bound_service_account_namespaces": [live_namespace]}
    vault.call("POST", f"auth/{mount}/role/reader", bound | {"audience": "vault", "token_policies": [policy]})
    monkeypatch.setattr(vault_connector, "SERVICE_ACCOUNT_TOKEN", mounted)
    store = Reader("vault", {"url": vault.url, "auth": "kubernetes", "auth_mount": mount, "role": "reader"})

    assert "no service-account token" in store.failure(db)
    mounted.write_text(token_of("stranger"))
    refusal = store.failure(db)
    assert "refused the kubernetes login" in refusal
    assert mounted.read_text().split(".")[1] not in refusal
    mounted.write_text(token_of("pilotage"))
    assert store.read(f"{db}#password") == VALUE.encode()
