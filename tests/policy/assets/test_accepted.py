"""What the API server makes of the assets. Webhooks are only sent as dry runs, so no other test meets them."""

import json

import pytest

from pilotage import kyaml
from pilotage.local.lab import admin_client
from tests.policy.assets.modules import EVERYTHING, build, made, of_kind
from tests.support.access import eventually

STRICTLY = ("apply", "--server-side", "--validate=strict", "--warnings-as-errors", "-f-")


@pytest.fixture
def restricted(lab, namespace):
    """A namespace in which a workload that breaks Pod Security's `restricted` gets a warning."""
    labels = {"pod-security.kubernetes.io/warn": "restricted"}
    manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}}
    lab.kubectl("create", "-f-", stdin=json.dumps(manifest))
    return namespace


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("shop", ["--pull-secret=login", "--env-secret=keys"]),
        ("9" * 63, []),
        ("shop", ["--url=https://policies.example"]),
    ],
    ids=["pods", "long name", "url"],
)
def test_the_api_server_accepts_them_with_no_warning(lab, restricted, tmp_path, name, arguments):
    (module := tmp_path / f"{name}.py").write_text(EVERYTHING)
    (config := tmp_path / "config.json").write_text('{"auths": {"registry.example": {"auth": "dTpw"}}}')
    objects = build(module, "--namespace", restricted, "--docker-config", config, *arguments)
    answer = lab.kubectl(*STRICTLY, "--dry-run=server", stdin=kyaml.dump_all(objects))
    assert answer.count("serverside-applied") == len(objects)


def test_a_pod_that_is_not_restricted_would_have_been_noticed(lab, restricted):
    (deployment,) = of_kind(made(namespace=restricted), "Deployment")
    del deployment["spec"]["template"]["spec"]["securityContext"]
    with pytest.raises(AssertionError, match="would violate PodSecurity"):
        lab.kubectl(*STRICTLY, "--dry-run=server", stdin=json.dumps(deployment))


def test_a_module_reaches_its_own_store_and_nothing_of_its_neighbours(lab, restricted, tmp_path):
    (module := tmp_path / f"{restricted}.py").write_text(EVERYTHING)
    kinds = ("ServiceAccount", "Role", "RoleBinding", "Secret", "ValidatingAdmissionPolicy")
    objects = build(module, "--namespace", restricted)
    rights = [each for kind in (*kinds, "ValidatingAdmissionPolicyBinding") for each in of_kind(objects, kind)]
    lab.kubectl(*STRICTLY, stdin=kyaml.dump_all(rights))
    secrets = f"/api/v1/namespaces/{restricted}/secrets"
    leases = f"/apis/coordination.k8s.io/v1/namespaces/{restricted}/leases"

    with lab_as(lab, f"system:serviceaccount:{restricted}:pilotage-policy-{restricted}") as api:

        def create(path, name, **fields):
            metadata = {"name": name, "annotations": {"kubernetes.io/service-account.name": "default"}}
            return api.post(path, params={"dryRun": "All"}, json={"metadata": metadata, **fields}).status_code

        eventually(
            lambda: (create(secrets, f"{restricted}.rules.store"), create(secrets, "bank.rules.store")) == (201, 403)
        )
        assert create(secrets, f"{restricted}.rules.store", type="kubernetes.io/service-account-token") == 403
        assert create(leases, f"{restricted}.watcher") == 201
        assert create(leases, "bank.watcher") == 403
        assert api.get(f"{secrets}/{restricted}.rules.store").status_code == 404
        assert api.get(f"{secrets}/policy-{restricted}-tls").status_code == 403
        assert api.get(secrets).status_code == 403


def lab_as(lab, user):
    api = admin_client(lab.kubeconfig_path)
    api.headers["Impersonate-User"] = user
    return api
