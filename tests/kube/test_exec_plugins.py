import json
import os
import sys
from datetime import UTC, datetime, timedelta

import pytest

from pilotage.kube import exec_plugins, transport
from pilotage.kube.connection import probe
from pilotage.kube.credentials import Credentials, read_kubeconfig
from pilotage.kube.errors import CredentialsError, UnauthorizedError
from tests.support.access import admin_token, client_certificate, connect, edited

API_VERSION = "client.authentication.k8s.io/v1beta1"
ALLOWED = "aws eks get-token, gke-gcloud-auth-plugin, kubelogin get-token"
EKS = {
    "command": "aws",
    "args": ["--region", "eu-west-1", "eks", "get-token", "--cluster-name", "shop", "--output", "json"],
    "env": [{"name": "AWS_PROFILE", "value": "production"}],
}
GKE = {"command": "/opt/google-cloud-sdk/bin/gke-gcloud-auth-plugin", "provideClusterInfo": True, "installHint": "…"}
AKS = {
    "command": "kubelogin",
    "args": ["get-token", "--login", "workloadidentity", "--server-id", "6dae42f8"],
    "env": None,
    "interactiveMode": "IfAvailable",
}
SCRIPT = f"""#!{sys.executable} -IS
import json, os, pathlib, sys
folder = pathlib.Path(__file__).parent
with (folder / "calls").open("a") as calls:
    print(json.dumps({{"args": sys.argv[1:], "env": dict(os.environ)}}), file=calls)
exec((folder / "behaviour").read_text())
"""


class Plugins:
    """Stand-ins for the cloud providers' programs, on PATH."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("aws", "gke-gcloud-auth-plugin", "kubelogin"):
            (folder / name).write_text(SCRIPT)
            (folder / name).chmod(0o755)
        (folder / "calls").touch()

    def do(self, code):
        (self.folder / "behaviour").write_text(code)

    def answer(self, **status):
        self.do(f"print({json.dumps({'apiVersion': API_VERSION, 'kind': 'ExecCredential', 'status': status})!r})")

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]


@pytest.fixture
def plugins(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PILOTAGE_EXEC_PLUGINS", ALLOWED)
    plugins = Plugins(tmp_path)
    plugins.answer(token=admin_token(lab))
    return plugins


def using(lab, plugin):
    return edited(lab.kubeconfig, user={"exec": {"apiVersion": API_VERSION} | plugin})


def ask(client):
    return client.request("GET", "/api")["versions"]


@pytest.mark.parametrize("plugin", [EKS, GKE, AKS], ids=["EKS", "GKE", "AKS"])
def test_a_cloud_kubeconfig_signs_in_once_for_many_requests(lab, plugins, plugin):
    with connect(using(lab, plugin)) as client:
        assert client.map(lambda _: ask(client), range(30)) == [["v1"]] * 30
        assert Credentials.model_validate_json(client.credentials.model_dump_json()) == client.credentials
    [call] = plugins.calls
    assert call["args"] == plugin.get("args", [])
    spec = json.loads(call["env"]["KUBERNETES_EXEC_INFO"])["spec"]
    assert spec["interactive"] is False
    assert spec.get("cluster", {}).get("server") == (lab.server if plugin is GKE else None)


def test_no_plugin_is_allowed_by_default_and_the_list_is_checked_again_at_each_run(lab, plugins, monkeypatch):
    with connect(using(lab, EKS)) as client:
        monkeypatch.delenv("PILOTAGE_EXEC_PLUGINS")
        with pytest.raises(UnauthorizedError, match="PILOTAGE_EXEC_PLUGINS"):
            ask(client)
    with pytest.raises(CredentialsError, match='"aws", which this server does not allow'):
        read_kubeconfig(using(lab, EKS))
    assert plugins.calls == []


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"command": "sh"}, "does not allow"),
        ({"args": ["s3", "ls", "eks", "get-token"]}, "does not allow"),
        ({"apiVersion": "client.authentication.k8s.io/v1alpha1"}, "apiVersion"),
        ({"interactiveMode": "Always"}, "needs a person"),
        (AKS | {"args": ["get-token", "--login", "devicecode"]}, "kubelogin convert-kubeconfig"),
        *(
            ({"env": [{"name": name, "value": "x"}]}, f"sets {name}")
            for name in ("PATH", "HOME", "LD_PRELOAD", "PYTHONPATH", "CLOUDSDK_PYTHON", "AWS_CONFIG_FILE")
        ),
    ],
)
def test_a_plugin_that_could_run_other_code_or_cannot_run_here_is_refused(lab, plugins, edit, cause):
    with pytest.raises(CredentialsError, match=cause):
        read_kubeconfig(using(lab, EKS | edit))


def test_the_plugin_gets_its_identity_and_none_of_the_servers_secrets(lab, plugins, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://hunter2")
    monkeypatch.setenv("AWS_ROLE_ARN", "the-pods-role")
    monkeypatch.setenv("PILOTAGE_EXEC_PLUGIN_ENV", "TEAM")
    plugin = EKS | {"env": [*EKS["env"], {"name": "TEAM", "value": "$(id)"}]}
    read_kubeconfig(using(lab, plugin)).login()
    env = plugins.calls[0]["env"]
    assert (env["AWS_PROFILE"], env["AWS_ROLE_ARN"], env["TEAM"]) == ("production", "the-pods-role", "$(id)")
    assert not [name for name in env if name.startswith(("PILOTAGE_", "DATABASE_"))]


def test_a_token_is_renewed_before_it_expires(lab, plugins, monkeypatch):
    expires = datetime.now(UTC) + timedelta(minutes=15)
    plugins.answer(token=admin_token(lab), expirationTimestamp=f"{expires:%Y-%m-%dT%H:%M:%SZ}")

    class NearlyExpired(datetime):
        @classmethod
        def now(cls, tz):
            return expires - timedelta(seconds=10)

    with connect(using(lab, EKS)) as client:
        ask(client)
        ask(client)
        assert len(plugins.calls) == 1
        monkeypatch.setattr(transport, "datetime", NearlyExpired)
        ask(client)
        ask(client)
        assert len(plugins.calls) == 2


def test_a_refused_token_is_renewed_once_for_all_threads(lab, proxy, plugins):
    plugins.answer(token="first")
    proxy.fail(200, body=b'{"versions": []}')
    with connect(using(proxy, EKS)) as client:
        ask(client)
        plugins.answer(token=admin_token(lab))
        assert client.map(lambda _: ask(client), range(30)) == [["v1"]] * 30
    assert len(plugins.calls) == 2


def test_a_fresh_token_that_is_refused_too_is_reported(lab, plugins):
    plugins.do("""print(json.dumps({"status": {"token": os.urandom(8).hex()}}))""")
    with connect(using(lab, EKS)) as client, pytest.raises(UnauthorizedError, match="fresh token from aws"):
        ask(client)
    assert len(plugins.calls) == 2


def test_a_plugin_may_give_a_client_certificate_and_renew_it(lab, plugins):
    def issue(*arguments):
        certificate, key = client_certificate(lab, *arguments)
        return {"status": {"clientCertificateData": certificate, "clientKeyData": key}}

    answers = [issue("expired", datetime(2020, 1, 1, tzinfo=UTC)), issue("viewer")]
    plugins.do(f"print(json.dumps({answers!r}[len((folder / 'calls').read_text().splitlines()) - 1]))")
    with connect(using(lab, EKS)) as client:
        assert probe(client).user == "viewer"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("sys.exit('Unable to locate credentials')", r"failed \(Unable to locate credentials\)"),
        ("sys.exit('Bad key ' + os.environ['AWS_SECRET_ACCESS_KEY'])", r"failed \(Bad key …\)"),
        ("print('hunter2'); sys.exit(3)", r"failed \(status 3\)"),
        ("print('hunter2')", "did not print an ExecCredential"),
        ("""print('{"status": {"token": "hunter2", "expirationTimestamp": "soon"}}')""", "did not print"),
    ],
)
def test_a_plugins_failure_is_told_without_secrets(lab, plugins, code, cause):
    plugins.do(code)
    plugin = EKS | {"env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": "hunter2"}]}
    with connect(using(lab, plugin)) as client, pytest.raises(UnauthorizedError, match=cause) as failure:
        ask(client)
    assert "hunter2" not in str(failure.value)


def test_a_plugin_that_fails_is_not_run_again_by_each_waiting_thread(lab, plugins):
    plugins.do("import time; time.sleep(0.5); sys.exit(1)")
    with connect(using(lab, EKS)) as client, pytest.raises(UnauthorizedError):
        client.map(lambda _: ask(client), range(30))
    assert len(plugins.calls) == 1


def test_a_plugin_that_hangs_is_stopped(lab, plugins, monkeypatch):
    monkeypatch.setattr(exec_plugins, "TIME_LIMIT", 0.2)
    plugins.do("import time; os.fork(); time.sleep(600)")
    with pytest.raises(CredentialsError, match="gave no answer"):
        read_kubeconfig(using(lab, EKS)).login()


def test_a_plugin_that_is_not_installed_is_named(lab, plugins, monkeypatch):
    monkeypatch.setenv("PILOTAGE_EXEC_PLUGINS", f"{plugins.folder}/absent/aws")
    with pytest.raises(CredentialsError, match="absent/aws could not be started"):
        read_kubeconfig(using(lab, EKS)).login()
