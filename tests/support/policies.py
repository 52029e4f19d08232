"""Policies of a site, driven through the REST API."""

import subprocess
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import partial
from textwrap import dedent

from apps.policies import models, scan_queue
from pilotage import kyaml, programs
from pilotage.policy import Capability
from pilotage.policy.assets import Options, new_credentials
from pilotage.policy.description import Description
from pilotage.policy.module import Module
from tests.support.access import eventually

NO_LATEST = {"pack": "no-latest-tag"}


def module(body, settings=""):
    """The code of a module with one capability, `guard`."""
    head = f"from pilotage.policy import Capability, Settings\nsettings = Settings({settings})\n"
    return f'{head}guard = Capability("guard")\n{dedent(body)}'


def succeeded(response):
    assert response.status_code < 300, response.json()
    return response.json() if response.content else None


def add_rule(site, name="no-latest", **spec):
    """It holds only in the test's namespace, as the lab is shared."""
    spec = spec if spec.keys() & {"pack", "validations"} else NO_LATEST | spec
    spec["match"] = spec.get("match", {}) | {"namespaces": [site.namespace]}
    return succeeded(site.client.post("policies/", {"name": name, "spec": spec}))


def add_module(site, body, settings="", name="house", **fields):
    return succeeded(site.client.post("policy-modules/", {"name": name, "code": module(body, settings), **fields}))


def set_mode(site, policy, mode=None, **modes):
    body = {"modes": modes} | ({"mode": mode} if mode else {})
    return succeeded(site.client.post(f"policies/{policy}/modes/", body))


def excuse(site, policy, kind="Deployment", name="web", **fields):
    soon = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    body = {"policy": policy, "cluster": "lab", "kind": kind, "namespace": site.namespace, "name": name}
    return site.client.post(
        "policy-exceptions/", body | {"reason": "It is pinned next week.", "expires_at": soon} | fields
    )


def findings(plan, label):
    return [(each["policy"], each["effect"], each["message"]) for each in plan.change(label)["findings"]]


def effects(plan, label="Deployment web"):
    return [(policy, effect) for policy, effect, _ in findings(plan, label)]


def scanned(site):
    """Return the findings of a scan that starts after this call."""
    asked = datetime.now(UTC)

    def is_done(scans):
        return scans and datetime.fromisoformat(scans[0]["due_at"]) > asked + timedelta(seconds=30)

    eventually(lambda: site.client.post("policy-scans/", {}) and site.listed("policy-scans/"))
    eventually(lambda: _queued(site), is_done)
    return site.listed("policy-findings/")


def _queued(site):
    scan_queue.start_due()
    return site.listed("policy-scans/")


def kubectl_says(site, wanted):
    """Return whether the API server would take an object from kubectl, and what it says."""
    path = site.lab.kubeconfig_path
    command = [programs.locate("kubectl"), f"--kubeconfig={path}", f"--cache-dir={path.parent / 'kubectl-cache'}"]
    command += ["-n", site.namespace, "apply", "--dry-run=server", "-f", "-"]
    done = subprocess.run(command, input=kyaml.dump(wanted), capture_output=True, text=True, timeout=120)
    return done.returncode == 0, done.stderr


def stored_policies(cluster):
    """Store a rule, a project's rule and a module, each installed on a cluster that it has findings on."""
    guard = Capability("guard")
    guard.when("Pod").created().validate(id)
    guard.schedule(every=timedelta(hours=1), name="count")(tuple)
    described = Description.of(Module([guard], name="house")).model_dump(mode="json")
    house = models.Module.objects.create(name="house", code="", described=described)
    options = Options(image="registry.example/pilotage:1")
    house.installations.create(
        cluster=cluster,
        stored_options=options.model_dump(mode="json"),
        stored_credentials=asdict(new_credentials("house", options)),
        state={"guard": {"key_count": 1, "store": {"<b>": 2}, "schedules": []}},
    )
    create, project = partial(models.Policy.objects.create, declared_mode="enforce"), cluster.project
    rows = {
        "module": house,
        "capability": create(name="house.guard", own_name="guard", module=house),
        "fleet_rule": create(name="tags", own_name="tags", spec=NO_LATEST),
        "own_rule": create(name=f"{project}:own", own_name="own", spec=NO_LATEST, project=project),
    }
    subject = {"cluster": cluster, "kind": "Pod", "namespace": "a", "name": "<b>"}
    for name in ("capability", "fleet_rule", "own_rule"):
        rows[name].findings.create(**subject, result="violation", message="<b>", fails=True)
        rows["waiver"] = rows[name].waivers.create(**subject, reason="<b>", expires_at=datetime.now(UTC) + timedelta(1))
        rows["installation"] = rows[name].module or rows[name].installations.create(cluster=cluster)
    models.Scan.objects.create(cluster=cluster, error="<b>")
    return rows
