"""A built module's own pods, as processes behind the real webhooks. It is bound to one namespace of its own."""

import base64
import json
import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from pilotage.local.children import Children, python_module
from pilotage.local.ports import free_ports
from tests.policy.assets.modules import build, helm
from tests.support.access import config_map, eventually, manifest
from tests.support.policy_pods import remove_webhooks, running_pod

pytestmark = pytest.mark.slow

MODULE = """
import os
from datetime import timedelta

from shop_lib.teams import TEAM
from pilotage.errors import PilotageError
from pilotage.policy import Capability, Settings

settings = Settings(
    env={"PRICE": "$(POD_IP) $$5"},
    ignored_labels={"skip": None},
    rbac=[{"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get"]}],
)
shop = Capability("shop", namespaces=["NAMESPACE"])
maps = shop.when("ConfigMap").with_name_regex("^test-")


@maps.created().mutate
def label(request):
    request.set_label("team", TEAM)
    request.set_annotation("price", os.environ["PRICE"])
    shop.store[f"admitted {request.name}"] = "yes"


@maps.created_or_updated().validate
def no_passwords(request):
    if "password" in request.object.get("data", {}):
        request.deny("passwords belong in Secrets")


@maps.created().watch
def note(event):
    shop.store[f"watched {event.object['metadata']['name']}"] = event.phase


@maps.with_label("held").finalize
def release(event):
    shop.store[f"finalized {event.object['metadata']['name']}"] = "yes"


@shop.schedule(every=timedelta(seconds=1), completions=1)
def look_around():
    for kind, name, namespace in (("Namespace", "NAMESPACE", ""), ("Secret", "any", "NAMESPACE")):
        try:
            shop.cluster.get(kind, name, namespace)
            shop.store[f"read {kind}"] = "allowed"
        except PilotageError as error:
            shop.store[f"read {kind}"] = str(error.status)
"""


def said(lab, *arguments, stdin=None):
    """Return kubectl's output, or its complaint."""
    try:
        return lab.kubectl(*arguments, stdin=stdin)
    except AssertionError as error:
        return str(error)


@pytest.fixture(scope="module")
def shop(lab, tmp_path_factory):
    folder, name, (port,) = tmp_path_factory.mktemp("shop"), f"test-{uuid.uuid4().hex[:10]}", free_ports(1)
    home = f"{name}-system"
    (module := folder / f"{name}.py").write_text(MODULE.replace("NAMESPACE", name))
    (folder / "shop_lib").mkdir()
    (folder / "shop_lib/teams.py").write_text("TEAM = 'shop'\n")

    def install(*arguments):
        build(module, "--namespace", home, "--port", port, *arguments)
        lab.kubectl("apply", "--server-side", "-f", folder / "dist/manifests.yaml")

    def store():
        text = lab.kubectl("get", "secret", f"{name}.shop.store", "-n", home, "--ignore-not-found", "-ojson")
        return json.loads(base64.b64decode(json.loads(text)["data"]["store.json"]))["values"] if text else {}

    def apply(sent, *arguments):
        """Return the stored object, or what kubectl said in refusing it."""
        text = said(lab, "apply", "-f-", "-ojson", *arguments, stdin=json.dumps(sent))
        return json.loads(text) if text.startswith("{") else text

    lab.kubectl("create", "namespace", name)
    with ExitStack() as stack:
        stack.callback(remove_webhooks, lab, name)
        install()
        admission = stack.enter_context(running_pod(lab, home, f"policy-{name}-admission", folder / "a", port=port))
        watcher = stack.enter_context(running_pod(lab, home, f"policy-{name}-watcher", folder / "w"))
        refused = config_map(name, "test-refused", password="x")
        eventually(lambda: str(apply(refused, "--dry-run=server")), lambda text: "belong in Secrets" in text)
        yield SimpleNamespace(
            name=name, folder=folder, install=install, store=store, apply=apply, admission=admission, watcher=watcher
        )


def test_a_mutation_has_its_files_and_environment(shop):
    metadata = shop.apply(config_map(shop.name, "test-mutated"))["metadata"]
    assert (metadata["labels"], metadata["annotations"]["price"]) == ({"team": "shop"}, "$(POD_IP) $$5")


def test_kubectl_apply_is_denied_unless_the_object_is_ignored(shop):
    sent = config_map(shop.name, "test-denied", password="x")
    assert "denied the request: shop/no_passwords: passwords belong in Secrets" in shop.apply(sent)
    sent["metadata"]["labels"] = {"skip": "yes"}
    assert shop.apply(sent)["data"] == {"password": "x"}


def test_both_pods_write_to_the_store_but_not_for_a_dry_run(shop):
    assert shop.apply(config_map(shop.name, "test-dry"), "--dry-run=server")["metadata"]["labels"] == {"team": "shop"}
    shop.apply(config_map(shop.name, "test-stored"))
    store = eventually(shop.store, lambda values: "watched test-stored" in values)
    assert (store["admitted test-stored"], store["watched test-stored"]) == ("yes", "ADDED")
    assert "admitted test-dry" not in store


def test_a_finalizer_is_added_run_and_removed(lab, shop):
    sent = config_map(shop.name, "test-held")
    sent["metadata"]["labels"] = {"held": "yes"}
    assert shop.apply(sent)["metadata"]["finalizers"] == [f"{shop.name}.policy.pilotage.dev/shop"]
    lab.kubectl("delete", "configmap", "test-held", "-n", shop.name, "--wait")
    assert shop.store()["finalized test-held"] == "yes"


def test_a_schedule_runs_with_only_the_scoped_rights(lab, shop):
    store = eventually(shop.store, lambda values: "read Secret" in values)
    assert (store["read Namespace"], store["read Secret"]) == ("allowed", "403")
    eventually(lambda: lab.kubectl("get", "secrets", "-n", f"{shop.name}-system"), lambda text: ".schedules" in text)
    assert "WARNING" not in shop.admission.log + shop.watcher.log


def test_a_new_certificate_and_mode_are_taken_up_with_no_restart(shop):
    refused = config_map(shop.name, "test-rotated", password="x")
    shop.install("--rotate=certificate")
    assert "belong in Secrets" in shop.apply(refused, "--dry-run=server")
    shop.admission.sync()
    eventually(lambda: shop.admission.certificate() == (shop.folder / "dist/serve/tls.crt").read_text())
    assert "belong in Secrets" in shop.apply(refused, "--dry-run=server")

    for arguments, is_allowed in ((["--mode=shop=warn"], True), ([], False)):
        shop.install(*arguments)
        shop.admission.sync()
        eventually(lambda: isinstance(shop.apply(refused, "--dry-run=server"), dict), is_allowed.__eq__)


def test_helm_installs_a_module_that_works_and_removes_it(lab, namespace, tmp_path):
    home = f"{namespace}-system"
    (module := tmp_path / f"{namespace}.py").write_text(
        "from pilotage.policy import Capability\n"
        f"closed = Capability('closed', namespaces=['{namespace}'])\n"
        "closed.when('Secret').created().validate(lambda request: request.deny('no Secrets here'))\n"
    )
    build(module, "--namespace", home)
    lab.kubectl("create", "namespace", namespace)

    def answer():
        return said(lab, "create", "secret", "generic", "any", "-n", namespace, "--dry-run=server")

    with ExitStack() as stack:
        stack.callback(remove_webhooks, lab, namespace)
        helm(
            tmp_path, "install", "shop", "dist/chart", "-n", home, "--create-namespace", kubeconfig=lab.kubeconfig_path
        )
        with running_pod(lab, home, f"policy-{namespace}-admission", tmp_path / "pod"):
            eventually(answer, lambda text: "no Secrets here" in text)
        helm(tmp_path, "uninstall", "shop", "-n", home, kubeconfig=lab.kubeconfig_path)
        assert eventually(answer, lambda text: "created" in text)


def test_a_module_at_a_url_is_asked_about_subresources(lab, namespace, tmp_path):
    (port,) = free_ports(1)
    (module := tmp_path / f"{namespace}.py").write_text(
        "from pilotage.policy import Capability\n"
        f"still = Capability('still', namespaces=['{namespace}'])\n"
        "still.when('Scale').updated().validate(lambda request: request.deny('no scaling'))\n"
        "still.when('Eviction', group='policy').created().validate(lambda request: request.deny('no evicting'))\n"
        "still.when('Pod').updated().validate(lambda request: request.subresource and request.deny('no debugging'))\n"
    )
    build(module, "--namespace", f"{namespace}-system", f"--url=https://127.0.0.1:{port}")
    lab.kubectl("create", "namespace", namespace)
    lab.kubectl("create", "deployment", "web", "--image=web:1", "--replicas=0", "-n", namespace)
    eventually(lambda: said(lab, "run", "web", "--image=web:1", "-n", namespace), lambda text: "created" in text)
    eviction = json.dumps(manifest("policy/v1", "Eviction", namespace, "web"))

    with Children(tmp_path / "logs") as children, ExitStack() as stack:
        stack.callback(remove_webhooks, lab, namespace)
        command = python_module(
            "pilotage", "policy", "serve", str(module), f"--port={port}", "--cert=tls.crt", "--key=tls.key"
        )
        files = tmp_path / "dist/serve"
        children.start("serve", command, {"PILOTAGE_POLICY_TOKEN": (files / "token").read_text()}, cwd=files)
        lab.kubectl("apply", "--server-side", "-f", tmp_path / "dist/manifests.yaml")
        scale = ("scale", "deployment/web", "--replicas=2", "-n", namespace, "--dry-run=server")
        eventually(lambda: said(lab, *scale), lambda text: "no scaling" in text)
        assert "no debugging" in said(lab, "debug", "web", "--image=tools:1", "-n", namespace)
        evict = ("create", "--raw", f"/api/v1/namespaces/{namespace}/pods/web/eviction", "-f-")
        assert "no evicting" in said(lab, *evict, stdin=eviction)
