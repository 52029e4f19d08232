from urllib.parse import urlsplit

import pytest
from django.db import connections
from django.db.models import F

from apps.base.errors import ConflictError
from apps.clusters.access import OtherClusterError, open_client
from apps.clusters.models import Cluster, Instance
from tests.support.access import admin_token, edited
from tests.support.people import make_user
from tests.support.proxy import Proxy

CREDENTIALS = "clusters/staging/credentials/"


def staging():
    return Cluster.objects.get(name="staging")


@pytest.fixture
def put(api, admin, shop):
    return lambda kubeconfig, **fields: api(admin).put(CREDENTIALS, {"kubeconfig": kubeconfig, **fields})


def test_credentials_are_tested_when_set_and_ask_for_a_plan(api, viewer, put, lab):
    before = staging().inputs_version

    answer = put(lab.kubeconfig).json()

    assert answer.items() >= {"server": lab.server, "user": "admin", "missing_rights": [], "error": ""}.items()
    assert answer["version"].startswith("v1.")
    assert api(viewer).get("clusters/staging/").json()["connection"] == answer
    assert staging().inputs_version == before + 1


def test_a_context_is_chosen_and_its_missing_rights_are_named(api, admin, put, lab):
    contexts = api(admin).post("kubeconfig/contexts/", {"kubeconfig": lab.kubeconfig}).json()
    answer = put(lab.kubeconfig, context="user").json()

    assert contexts == {"contexts": ["admin", "user"], "current": "admin"}
    assert answer["user"] == "user"
    assert "get, list, create, patch, delete namespaces" in answer["missing_rights"]


def test_a_kubeconfig_that_cannot_be_used_leaves_the_old_credentials(put, lab):
    put(lab.kubeconfig)

    response = put(edited(lab.kubeconfig, cluster={"certificate-authority": "ca.crt"}))

    assert (response.status_code, response.json()["code"]) == (400, "invalid_credentials")
    assert "kubectl config view --flatten" in response.json()["message"]
    with open_client(staging()) as client:
        assert client.credentials.token == admin_token(lab)


@pytest.mark.parametrize("removed_first", [False, True])
def test_credentials_of_another_cluster_are_refused(api, admin, put, lab, other_lab, removed_first):
    put(lab.kubeconfig)
    if removed_first:
        assert api(admin).delete(CREDENTIALS).status_code == 204

    response = put(other_lab.kubeconfig)

    assert (response.status_code, response.json()["code"]) == (409, "other_cluster")
    connection = api(admin).get("clusters/staging/").json()["connection"]
    assert (connection and connection["server"]) == (None if removed_first else lab.server)


def test_the_same_cluster_is_known_at_another_address_and_with_fewer_rights(put, lab, proxy):
    put(lab.kubeconfig)
    known = staging().identity

    assert put(proxy.kubeconfig, context="user").status_code == 200
    assert staging().identity == known


def test_an_accepted_rebuilt_cluster_has_everything_pending_again(api, admin, put, lab, other_lab):
    put(lab.kubeconfig)
    Instance.objects.update(applied_digest=F("inputs_digest"), health="healthy")
    Cluster.objects.update(health="healthy", drift="none")

    assert put(other_lab.kubeconfig, accept_new_identity=True).status_code == 200

    states = {"pending": True, "health": "unknown", "drift": "unknown"}
    assert api(admin).get("clusters/staging/").json().items() >= states.items()
    assert api(admin).get("clusters/production/").json()["pending"] is False
    assert put(lab.kubeconfig).status_code == 409


def test_a_rejected_token_is_stored_with_the_error(put, lab):
    response = put(edited(lab.kubeconfig, user={"token": "expired"}))

    assert response.status_code == 200
    assert "token" in response.json()["error"]
    assert (staging().connected, staging().identity) == (True, None)


def test_the_identity_is_remembered_at_first_use_if_the_test_failed(put, lab, proxy):
    proxy.fail(500, path="/version")
    assert put(proxy.kubeconfig).json()["error"]

    with open_client(staging()):
        pass

    assert staging().identity["uid"] == lab.kubectl("get", "namespace", "kube-system", "-o=jsonpath={.metadata.uid}")


def test_credentials_stored_untested_never_reach_another_cluster(api, admin, put, lab, other_lab):
    put(lab.kubeconfig)
    with Proxy(other_lab) as proxy:
        proxy.fail(500, path="/version")
        assert put(proxy.kubeconfig, accept_new_identity=True).json()["error"]

        with pytest.raises(OtherClusterError), open_client(staging()):
            pass
        assert "another cluster" in api(admin).post(f"{CREDENTIALS}test/").json()["error"]


def test_a_test_shows_how_things_are_now(api, operator, put, proxy):
    put(proxy.kubeconfig)
    proxy.fail(500, path="/version")

    failed, passed = (api(operator).post(f"{CREDENTIALS}test/").json() for _ in range(2))

    assert (failed["version"], "500" in failed["error"]) == ("", True)
    assert (passed["user"], passed["error"]) == ("admin", "")


def test_no_transaction_is_open_while_the_cluster_is_asked(transactional_db, api, admin, put, proxy):
    database, open_during = connections["default"], set()
    proxy.before(lambda _: open_during.add(database.in_atomic_block), times=None)

    put(proxy.kubeconfig)
    api(admin).post(f"{CREDENTIALS}test/")
    with open_client(staging()):
        pass

    assert open_during == {False}


def test_without_credentials_there_is_no_client(api, operator, shop):
    with pytest.raises(ConflictError, match="has no credentials"), open_client(staging()):
        pass
    assert api(operator).post(f"{CREDENTIALS}test/").json()["code"] == "no_credentials"


def test_the_pods_service_account_is_for_an_admin_of_everything(api, admin, shop, lab, tmp_path, monkeypatch):
    for name, text in {
        "token": admin_token(lab),
        "namespace": "x",
        "ca.crt": (lab.folder / "ca.crt").read_text(),
    }.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("PILOTAGE_SERVICE_ACCOUNT_DIR", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(urlsplit(lab.server).port))

    refused = api(make_user("owner", "admin", project=shop)).put(CREDENTIALS, {"service_account": True})
    answer = api(admin).put(CREDENTIALS, {"service_account": True}).json()

    assert refused.status_code == 403
    assert (answer["method"], answer["user"]) == ("service account", "admin")
