import tempfile
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest

from pilotage.kube.client import KubeClient
from pilotage.kube.connection import identify, probe
from pilotage.kube.credentials import service_account
from pilotage.kube.errors import CredentialsError, UnauthorizedError, UnreachableError
from tests.support.access import admin_token, certificate_user, connect, edited, eventually


def test_an_admin_lacks_nothing_and_a_probe_writes_nothing(lab, proxy, proxied):
    connection = probe(proxied)
    assert (connection.user, connection.missing_rights) == ("admin", [])
    assert connection.version.startswith("v1.")
    assert connection.identity.uid == lab.kubectl("get", "namespace", "kube-system", "-o=jsonpath={.metadata.uid}")
    assert proxy.writes == []


def test_the_missing_rights_of_a_namespaces_admin_are_listed(lab, live_namespace):
    lab.kubectl("-n", live_namespace, "create", "rolebinding", "admin", "--clusterrole=admin", "--user=operator")
    user = certificate_user(lab, "operator")
    expected = [
        "get, list, create, patch, delete namespaces",
        "get, list, create, patch, delete customresourcedefinitions.apiextensions.k8s.io",
    ]
    with connect(edited(lab.kubeconfig, user=user, context={"namespace": live_namespace})) as client:
        eventually(lambda: probe(client).missing_rights, expected.__eq__)
    with connect(edited(lab.kubeconfig, user=user)) as client:
        assert "get pods/log in all namespaces" in probe(client).missing_rights


def test_a_cluster_is_known_at_any_address_and_with_any_rights(lab, other_lab, kube, proxied):
    with connect(edited(lab.kubeconfig, user=certificate_user(lab, "viewer"))) as viewer:
        unprivileged = identify(viewer)
    with connect(other_lab.kubeconfig) as other:
        elsewhere = identify(other)
    assert unprivileged.uid == ""
    for same in (identify(proxied), unprivileged):
        assert same.matches(identify(kube))
        assert not same.matches(elsewhere)


def test_a_cluster_rebuilt_under_the_same_authority_is_another(proxy, proxied):
    before = identify(proxied)
    proxy.fail(200, path="/kube-system", body=b'{"metadata": {"uid": "new"}}')
    assert not identify(proxied).matches(before)


@pytest.mark.parametrize("ask", [probe, identify])
def test_a_mistyped_path_is_not_taken_for_an_empty_cluster(lab, ask):
    kubeconfig = edited(lab.kubeconfig, cluster={"server": f"{lab.server}/typo"})
    with connect(kubeconfig) as client, pytest.raises(UnreachableError, match="no Kubernetes API"):
        ask(client)


def test_a_client_certificate_leaves_no_file(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with connect(edited(lab.kubeconfig, user=certificate_user(lab, "viewer"))) as client:
        assert (probe(client).user, client.credentials.method) == ("viewer", "client certificate")
        assert list(tmp_path.iterdir()) == []


def test_refused_credentials_are_explained(lab, other_lab):
    for user, cause in [
        ({"token": "hunter2"}, "the token has expired, was revoked or is for another cluster"),
        (certificate_user(lab, "viewer", datetime(2020, 1, 2, tzinfo=UTC)), "certificate expired on 2020-01-02"),
        (certificate_user(other_lab, "viewer"), "does not trust the client certificate"),
    ]:
        with connect(edited(lab.kubeconfig, user=user)) as client, pytest.raises(UnauthorizedError) as failure:
            probe(client)
        assert cause in str(failure.value)
        assert "hunter2" not in str(failure.value)


@pytest.fixture
def mounted(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(urlsplit(lab.server).port))
    monkeypatch.setenv("PILOTAGE_SERVICE_ACCOUNT_DIR", str(tmp_path))
    (tmp_path / "ca.crt").write_text((lab.folder / "ca.crt").read_text())
    (tmp_path / "namespace").write_text("default")
    return tmp_path


def test_the_pods_token_is_not_stored_and_is_read_again_as_it_rotates(lab, mounted):
    (mounted / "token").write_text("rotated-away")
    credentials = service_account()
    assert "rotated-away" not in credentials.model_dump_json()
    with KubeClient(credentials) as client:
        with pytest.raises(UnauthorizedError, match="the pod's token"):
            probe(client)
        (mounted / "token").write_text(admin_token(lab) + "\n")
        assert probe(client).user == "admin"


def test_a_pod_with_no_token_is_told_how_to_mount_one(mounted):
    with pytest.raises(CredentialsError, match="automountServiceAccountToken"):
        service_account()


def test_outside_a_pod_there_is_no_service_account():
    with pytest.raises(CredentialsError, match="not running in a pod"):
        service_account()
