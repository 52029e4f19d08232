import base64

import pytest

from pilotage.kube.discovery import Resource
from pilotage.secrets.connector import Context
from pilotage.secrets.manager import Manager
from tests.secrets.connectors.manual import example
from tests.secrets.managers import refusal
from tests.support.access import connect, manifest, put
from tests.support.stores.reading import AWKWARD, AWKWARD_BYTES, BINARY, VALUE, Reader

IN_BASE64 = {"binary": base64.b64encode(BINARY).decode()}


def reader(client, *allowed):
    def get_object(kind, namespace, name):
        return client.get(Resource("v1", kind, f"{kind.lower()}s", namespaced=True), namespace, name)

    return Reader("kubernetes", {"allowed": allowed}, Context(get_object=get_object))


@pytest.fixture
def db(kube, live_namespace):
    put(kube, manifest("v1", "Secret", live_namespace, "db", stringData={"password": VALUE, "empty": ""}))
    return f"secret/{live_namespace}/db"


def test_secrets_and_config_maps_arrive_unchanged(kube, live_namespace):
    put(kube, manifest("v1", "Secret", live_namespace, "odd", stringData=AWKWARD, data=IN_BASE64))
    put(kube, manifest("v1", "ConfigMap", live_namespace, "odd", data=AWKWARD, binaryData=IN_BASE64))
    paths = [f"{kind}/{live_namespace}/odd" for kind in ("secret", "configmap")]

    assert reader(kube, *paths).read_all(paths) == [AWKWARD_BYTES | {"binary": BINARY}] * 2


def test_keys_and_what_is_missing(kube, db):
    store = reader(kube, f"{db}*")
    assert store.read_all([f"{db}#password", f"{db}#empty"]) == [VALUE.encode(), b""]
    assert "no value for `user`" in store.missing(f"{db}#user")
    assert "The cluster has no" in store.missing(f"{db}-gone#password")


@pytest.mark.parametrize("allowed", ["secret/other/*", "configmap/*/*", "secret/*/d", "secret/*/db-*"])
def test_only_what_was_granted_is_read(kube, db, allowed):
    assert "may not read" in reader(kube, allowed).failure(f"{db}#password")


@pytest.mark.parametrize("path", ["secret/a", "secret/a/", "secret/a/b/c", "secret/a/b?watch=1", "pod/a/b"])
def test_a_wildcard_reaches_only_objects(path):
    assert "is not an object" in reader(None, "secret/*/*").failure(path)


def test_a_service_accounts_token_is_never_read(kube, live_namespace):
    put(kube, manifest("v1", "ServiceAccount", live_namespace, "robot"))
    token = manifest("v1", "Secret", live_namespace, "token", type="kubernetes.io/service-account-token")
    token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "robot"}
    put(kube, token)

    assert "never read" in reader(kube, "secret/*/*").failure(f"secret/{live_namespace}/token#token")


def test_a_cluster_that_refuses_is_a_failure(lab, db):
    with connect(lab.kubeconfig, "user") as powerless:
        assert "secrets" in reader(powerless, db).failure(f"{db}#password")


def test_without_a_cluster():
    assert "none is chosen" in Reader("kubernetes", {"allowed": ["secret/a/b"]}).failure("secret/a/b")


def test_listing_gives_what_the_settings_spell_out(kube, db, live_namespace):
    store = reader(kube, db, "secret/*/other", "configmap/shared/*")
    assert store.names() == ["configmap/", "secret/"]
    assert store.names("secret/") == [f"secret/{live_namespace}/"]
    assert store.names(f"secret/{live_namespace}/") == [db]
    assert store.names(db) == [f"{db}#empty", f"{db}#password"]


def test_from_python_it_is_given_its_cluster(lab, db, live_namespace, tmp_path, monkeypatch):
    assert "Context(get_object=" in refusal(Manager().add_connector, "kubernetes", allowed=[db])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kubeconfig").write_text(lab.kubeconfig)
    exec(example("KubeClient").replace("shared", live_namespace), names := {})
    assert base64.b64decode(names["effects"][0].manifest["data"]["DB_PASSWORD"]) == VALUE.encode()
