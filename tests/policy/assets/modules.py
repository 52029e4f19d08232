"""Modules for the tests of assets, and reading what is made of them."""

import os
import subprocess
import sys
from unittest import mock

from click.testing import CliRunner

from pilotage import kyaml
from pilotage.cli.main import main
from pilotage.policy import Capability, Settings
from pilotage.policy.assets import Credentials, Options, assets
from pilotage.policy.description import Description
from pilotage.policy.modes import Modes
from pilotage.policy.module import Module
from pilotage.programs import Package, Program, provide

IMAGE = "registry.example/pilotage:1.0"
HELM = Program(Package("kubernetes-helm", "4.2.0"), (3, 14), ("version", "--short"))
CREDENTIALS = Credentials(token="the-token", ca="the-ca", certificate="the-certificate", key="the-key", ca_key="ca-key")

EVERYTHING = """
from datetime import timedelta

from pilotage.policy import Capability, Settings

settings = Settings(
    ignored_namespaces=["scratch"],
    ignored_labels={"example.com/skip": None, "tier": "system"},
    timeout=2.5,
    rbac=[{"apiGroups": [""], "resources": ["events"], "verbs": ["create"]}],
    env={"GREETING": "yes"},
)
rules = Capability("rules")
rules.when("Pod").created_or_updated().mutate(lambda request: None)
rules.when("Scale").updated().validate(lambda request: None)
rules.when("Eviction", group="policy").created().validate(lambda request: None)
rules.when("Namespace").deleted().validate(lambda request: None)
rules.when("Widget", group="example.com", plural="widgets").finalize(lambda event: None)
rules.schedule(every=timedelta(hours=1))(lambda: None)
"""


def nothing(*_):
    """A callback of any kind."""


def guard(name="guard", kind="ConfigMap"):
    capability = Capability(name)
    capability.when(kind).created().validate(nothing)
    return capability


def made(*capabilities, name="shop", settings=None, modes=None, code=None, credentials=CREDENTIALS, **options):
    module = Module(capabilities or [guard()], Settings(**settings or {}), name)
    description = Description.model_validate_json(Description.of(module).model_dump_json())
    chosen = Options(**{"image": IMAGE, **options})
    return assets(description, code or {"module.py": "pass\n"}, "module.py", chosen, credentials, modes or Modes())


def of_kind(objects, kind):
    return [each for each in objects if each["kind"] == kind]


def webhooks(objects, stage="Validating"):
    (configuration,) = of_kind(objects, f"{stage}WebhookConfiguration")
    return configuration["webhooks"]


def pilotage(*arguments):
    """Loading a module puts its folder on the path, where later tests must not find it."""
    with mock.patch.object(sys, "path", [*sys.path]):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def build(module, *arguments):
    """Build into `dist` beside the module, and return the objects."""
    done = pilotage("policy", "build", module, "--image", IMAGE, "--output", module.with_name("dist"), *arguments)
    assert done.exit_code == 0, done.output
    return kyaml.load_all((module.with_name("dist") / "manifests.yaml").read_bytes())


def helm(folder, *arguments, kubeconfig=os.devnull):
    environment = {"HOME": str(folder), "KUBECONFIG": str(kubeconfig)}
    command = [provide("helm", HELM), *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
