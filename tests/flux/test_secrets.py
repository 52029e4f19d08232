"""No secret is in an export or an artifact, and each arrives whole once the user has made the Secret."""

import base64
import re

import pytest

from pilotage import kyaml
from tests.flux.exporting import (
    ELSEWHERE,
    all_bytes,
    as_stored,
    built_by_flux,
    by_key,
    cluster,
    export,
    oci_in,
    pull,
    rendered,
    run,
    specs,
    write,
)
from tests.support.flux import flux, install_definitions
from tests.support.projects import template_files
from tests.support.stores.sops import Sops

pytestmark = pytest.mark.slow

MARKER = "hunter2-marker"
PASSWORD = {"name": "password", "sensitive": True}
USING = """\
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {password: "${password}", url: "db://hunter2-marker:${password}@${host}/$$x"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  pin: "${quote}${pin}${quote}"
  file: |
    token = ${password}
"""


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def published(tmp_path, files):
    folder = write(tmp_path / "project", files)
    pushed, result = run("publish", folder), export(folder)
    pulled = pull(result.stdout, tmp_path / "pulled")
    everything = (pushed.output + result.output).encode() + all_bytes(pulled)
    assert MARKER.encode() not in everything
    assert encoded(MARKER)[:16].encode() not in everything
    assert "differ" not in result.stderr
    return result, pulled


def test_variables_come_from_a_secret_in_the_cluster(tmp_path, registry, lab, namespace):
    stored = {"name": "pin", "type": "vault", "path": "secret/shop", "default": MARKER}
    plain = [{"name": "host", "default": "db"}, {"name": "quote", "default": '"'}]
    files = template_files("web", PASSWORD, stored, *plain, manifest=USING) | {".env": f"TOKEN={MARKER}"}
    settings = {"oci": oci_in(registry), "values": {"password": MARKER}, "defaults": {"flux_namespace": namespace}}
    result, pulled = published(tmp_path, files | cluster("web", **settings))
    assert f"Make the Secret {namespace}/web-app-values, with these keys:\n  password: " in result.stderr
    assert "  pin: the secret at vault:secret/shop" in result.stderr
    assert "the key url of the Secret keys, as its whole text with host, password filled in, in base64" in result.stderr
    spec = specs(result.stdout)["web-app"]
    assert spec["postBuild"]["substituteFrom"] == [{"kind": "Secret", "name": "web-app-values"}]
    assert spec["path"] == "./.pilotage/templates/web/app"

    password = """*a: 'b' #"c" \\n ${d} {e"""
    install_definitions(lab)
    lab.kubectl("create", "namespace", namespace)
    url = f"db://{MARKER}:{password}@db/$x"
    values = [
        f"--from-literal={each}" for each in (f"password={password}", "pin=007", f"secret_keys_url={encoded(url)}")
    ]
    lab.kubectl("create", "secret", "generic", "web-app-values", "-n", namespace, *values)
    lab.kubectl("apply", "--filename=-", stdin=result.stdout)
    options = ("-n", namespace, f"--path={spec['path']}", f"--kubeconfig={lab.kubeconfig_path}")
    built = by_key(kyaml.load_all(flux(pulled, "build", "kustomization", "web-app", *options)))
    lab.kubectl("delete", "--filename=-", stdin=result.stdout)
    assert as_stored(built["Secret default/keys"])["data"] == {"password": encoded(password), "url": encoded(url)}
    assert built["ConfigMap default/settings"]["data"] == {"pin": "007", "file": f"token = {password}\n"}


def test_what_is_written_in_a_secret_becomes_a_variable(tmp_path, registry):
    exempt = "annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}"
    manifest = (
        f"{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, data: {{b: {encoded(MARKER)}}},"
        f" stringData: {{c.txt: 'u:{MARKER}@${{namespace}}', d: '${{namespace}}', e: ''}}}}\n---\n"
        f"{{apiVersion: v1, kind: Secret, metadata: {{name: exempt, {exempt}}},"
        f" stringData: {{a: '${{x}}{MARKER}'}}}}\n---\n"
        "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {volumes: [{name: v, secret: {secretName: env}}]}}\n"
    )
    generator = "{resources: [objects.yaml], secretGenerator: [{name: env, envs: [.env]}]}"
    files = template_files("web", manifest=manifest) | {
        "templates/web/app/kustomization.yaml": generator,
        "templates/web/app/.env": f"TOKEN={MARKER}\n",
    }
    # The base's value is in no object, but is in a file. The instance's is in no file of the template.
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {a: %s}}"
    files |= template_files("removed", manifest=secret % ("r", MARKER), patches=[{"patch": secret % ("r", "null")}])
    files |= template_files("patched", manifest="{apiVersion: v1, kind: Secret, metadata: {name: p}}")
    by_name = {"patch": f"[{{op: add, path: /data, value: {{a: {encoded(MARKER)}}}}}]", "target": {"name": "p"}}
    patched = {"name": "patched", "kustomizations": {"app": {"patches": [by_name]}}}
    result, pulled = published(tmp_path, files | cluster("web", "removed", patched, oci=oci_in(registry)))

    keys = re.findall(r"(?m)^  (\w+): the key", result.stderr)
    assert sorted(keys) == ["secret_a_b", "secret_a_c_txt", "secret_env_TOKEN", "secret_exempt_a", "secret_p_a"]
    built = built_by_flux(result.stdout, pulled, {key: encoded(f"{key}\n") for key in keys})
    assert built.keys() == rendered(tmp_path / "project").keys()
    assert as_stored(built["Secret default/a"])["data"] == {
        "b": encoded("secret_a_b\n"),
        "c.txt": encoded("secret_a_c_txt\n"),
        "d": encoded("default"),
        "e": "",
    }
    assert built["Secret default/exempt"]["data"] == {"a": encoded("secret_exempt_a\n")}
    generated = built["Pod default/p"]["spec"]["volumes"][0]["secret"]["secretName"]
    assert built[f"Secret default/{generated}"]["data"] == {"TOKEN": encoded("secret_env_TOKEN\n")}


def test_sops_manifests_stay_encrypted_for_flux_to_decrypt(tmp_path, registry):
    secret = f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: keys\nstringData:\n  token: {MARKER}\n"
    encrypted = Sops(tmp_path).encrypt(secret, "--encrypted-regex", "^(data|stringData)$")
    result, pulled = published(
        tmp_path, template_files("web", manifest=encrypted) | cluster("web", oci=oci_in(registry))
    )
    spec = specs(result.stdout)["web-app"]
    assert spec["decryption"] == {"provider": "sops", "secretRef": {"name": "sops-age"}}
    assert "age.agekey" in result.stderr
    assert "ENC[" not in result.stdout
    assert kyaml.load_all((pulled / spec["path"] / "objects.yaml").read_text()) == kyaml.load_all(encrypted)
    built = built_by_flux(result.stdout, pulled)["Secret default/keys"]
    assert built["metadata"]["annotations"] == {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}


def test_it_warns_of_a_plain_variable_in_a_secret_and_of_a_secret_that_yaml_may_misread(tmp_path):
    manifest = '{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: "${user}", b: "${password^^}"}}'
    files = template_files("web", PASSWORD | {"default": "x"}, {"name": "user", "default": "me"}, manifest=manifest)
    said = export(write(tmp_path, files | cluster("web", oci=ELSEWHERE))).stderr
    assert "web/app: The values of user go into a Secret and are in the export" in said
    assert "web/app: Flux reads the secrets in Secret default/a as part of the YAML" in said


def test_a_git_cluster_gets_no_patch_that_quotes_a_secret(tmp_path):
    secret = f"{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{a: '$${MARKER}'}}}}"
    git = {"owner": "acme", "repository": "fleet"}
    files = template_files("web", manifest=secret, substitute="declared")
    result = export(write(tmp_path, files | cluster("web", git=git)))
    assert MARKER not in result.output
    assert "/stringData/a of Secret a" in result.stderr
    patched = {"name": "web", "kustomizations": {"app": {"patches": [{"patch": secret}]}}}
    result = export(write(tmp_path, cluster(patched, git=git)), status=1)
    assert "may hold a Secret's values" in result.stderr
    assert MARKER not in result.output
