import json
import traceback

import pytest

from pilotage import kyaml
from pilotage.kube.credentials import Credentials, list_contexts, read_kubeconfig
from pilotage.kube.errors import CredentialsError
from tests.support.access import certificate_user, edited, encoded

TOKEN = "hunter2-hunter2"
YAML = f"""\
# Préproduction
apiVersion: v1
kind: Config
current-context: staging
clusters:
- name: one
  cluster: &cluster
    server: https://127.0.0.1:6443/
- name: two
  cluster: {{<<: *cluster, certificate-authority: /home/ca.crt}}
contexts:
- {{name: staging, context: {{cluster: one, user: one, namespace: shop}}}}
- {{name: my laptop, context: {{cluster: two, user: two}}}}
users:
- {{name: one, user: {{token: {TOKEN}}}}}
- {{name: two, user: {{token: another-token}}}}
"""
JSON = json.dumps(kyaml.load_all(YAML)[0], indent="\t")
EXPECTED = Credentials(server="https://127.0.0.1:6443", context="staging", namespace="shop", token=TOKEN)


def refusal(text, context=None):
    with pytest.raises(CredentialsError) as raised:
        read_kubeconfig(text, context)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    return str(raised.value)


@pytest.mark.parametrize(
    "text",
    [YAML, JSON, "\ufeff" + YAML.replace("\n", "\r\n"), "\ufeff" + JSON, f"---\n{YAML}---\n"],
    ids=["yaml", "json", "windows", "json with a BOM", "empty documents"],
)
def test_however_it_was_saved_only_the_chosen_context_is_kept(text):
    assert read_kubeconfig(text) == EXPECTED
    assert list_contexts(text) == (["staging", "my laptop"], "staging")


def test_with_no_current_context_one_must_be_chosen_unless_there_is_only_one():
    text = YAML.replace("current-context: staging", "current-context: ''")
    assert "none is current. Choose one of: staging, my laptop." in refusal(text)
    assert read_kubeconfig(text, "staging") == EXPECTED
    assert read_kubeconfig(text.replace("- {name: my laptop", "#")) == EXPECTED
    assert 'no context "prod"' in refusal(text, "prod")


def test_file_paths_are_refused_with_the_command_that_flattens_them():
    assert "`kubectl config view --flatten --minify --context 'my laptop'`" in refusal(YAML, "my laptop")
    message = refusal(edited(JSON, user={"client-certificate": "a.crt", "client-key": "hunter2.key"}))
    assert "(client-certificate, client-key)" in message
    assert "`kubectl config view --flatten --minify`" in message


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"user": {"tokenFile": "hunter2"}}, "tokenFile"),
        ({"user": {"auth-provider": {"name": "oidc", "config": {"id-token": TOKEN}}}}, "auth-provider"),
        ({"user": {"token": TOKEN, "as": "viewer"}}, "acts as another user"),
        ({"user": {"username": "admin", "password": TOKEN}}, "only a password"),
        ({"user": {}}, "user is empty"),
        ({"user": {"token": "REDACTED"}}, "kubectl left `token` out"),
        ({"user": {"token": f"{TOKEN}\r\nX-Header: 1"}}, "stray character"),
        ({"user": {"token": [TOKEN]}}, "`token` is not text"),
        ({"user": {"exec": TOKEN}}, "`exec` is not a mapping"),
        ({"user": {"client-certificate-data": encoded(TOKEN)}}, "not a matching pair"),
        ({"cluster": {"insecure-skip-tls-verify": True}}, "insecure-skip-tls-verify"),
        ({"cluster": {"server": "http://127.0.0.1:8080"}}, "plain http"),
        ({"cluster": {"server": "127.0.0.1:6443"}}, "not an address"),
        ({"cluster": {"server": "https://127.0.0.1:port"}}, "not an address"),
        ({"cluster": {"server": "https://a..test"}}, "not an address"),
        ({"cluster": {"server": "https://<server>:6443"}}, "not an address"),
        ({"cluster": {"server": f"https://admin:{TOKEN}@127.0.0.1"}}, "not an address"),
        ({"cluster": {"tls-server-name": "a..test"}}, "tls-server-name"),
        ({"cluster": {"proxy-url": f"ftp://admin:{TOKEN}@127.0.0.1"}}, "proxy-url"),
        ({"cluster": {"certificate-authority-data": "DATA+OMITTED"}}, "kubectl left"),
        ({"cluster": {"certificate-authority-data": f"{TOKEN}!"}}, "not PEM in base64"),
        ({"cluster": {"certificate-authority-data": encoded(TOKEN)}}, "not a PEM certificate"),
        ({"cluster": {"server": "https://127.0.0.1/\0"}}, "`server` holds a NUL"),
        ({"context": {"user": "absent"}}, 'names the user "absent"'),
        ({"context": {"cluster": None}}, "names no cluster"),
    ],
)
def test_what_is_unsafe_or_broken_is_refused_with_its_cause(edit, cause):
    assert cause in refusal(edited(JSON, **edit))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a kubeconfig"),
        (TOKEN, "not a kubeconfig"),
        (f"contexts: {TOKEN}", "`contexts` is not a list"),
        (f"users: []\ntoken: *{TOKEN}", "not valid YAML at line 2"),
        (f"{YAML}---\n{YAML}", "several YAML documents"),
        (YAML + "- {name: one, user: {token: other}}", 'more than one user named "one"'),
        ("[" * 100_000, "not valid YAML"),
        ("#" * 2_000_001, "larger than 2 MB"),
    ],
    ids=range(8),
)
def test_other_text_is_refused_and_not_quoted(text, cause):
    assert cause in refusal(text)


def test_a_key_must_belong_to_its_certificate(lab):
    user = certificate_user(lab, "viewer") | {"client-key-data": certificate_user(lab, "viewer")["client-key-data"]}
    assert "not a matching pair" in refusal(edited(lab.kubeconfig, user=user))


def test_credentials_survive_json_and_stay_out_of_repr(lab):
    user = certificate_user(lab, "viewer") | {"token": TOKEN}
    credentials = read_kubeconfig(edited(lab.kubeconfig, user=user, cluster={"proxy-url": f"http://a:{TOKEN}@b"}))
    assert Credentials.model_validate_json(credentials.model_dump_json()) == credentials
    for shown in (repr(credentials), str(credentials), repr(credentials.login())):
        assert TOKEN not in shown
        assert "BEGIN" not in shown
