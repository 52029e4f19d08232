"""What must hold after any fault, judged from the cluster itself."""

from apps.plans.models import Lease, Plan
from pilotage.kube.ownership import OWNER_LABEL
from tests.support.access import manifest

KINDS = {
    "ConfigMap": "v1",
    "Secret": "v1",
    "Service": "v1",
    "ServiceAccount": "v1",
    "Deployment": "apps/v1",
    "Job": "batch/v1",
    "HorizontalPodAutoscaler": "autoscaling/v2",
}
_MADE_BY_CONTROLLERS = ("ServiceAccount default", "ConfigMap kube-root-ca.crt")


def write_to(name, method="PATCH"):
    """Match the requests that write to one object."""
    return {"method": method, "when": lambda request: request.is_write and request.path.endswith(f"/{name}")}


def live_objects(site):
    """The test's Namespace and what is in it, by the labels that `site.inventory` uses."""
    resources = [site.kube.discovery.find(version, kind) for kind, version in KINDS.items()]
    lists = site.kube.map(lambda resource: list(site.kube.list(resource, site.namespace)), resources)
    found = {f"{each['kind']} {each['metadata']['name']}": each for items in lists for each in items}
    if namespace := site.live(manifest("v1", "Namespace", "", site.namespace)):
        found["Namespace"] = namespace
    return {label: each for label, each in found.items() if label not in _MADE_BY_CONTROLLERS}


def is_labelled(live):
    return OWNER_LABEL in live["metadata"].get("labels", {})


def assert_nothing_orphaned(site):
    assert {label for label, live in live_objects(site).items() if is_labelled(live)} <= site.inventory.keys()


def assert_nothing_stuck():
    assert not Plan.objects.filter(status__in=Plan.WORKING).exists()
    assert not Lease.objects.exclude(plan=None).exists()


class Audit:
    """Notes the cluster before a plan is applied, to hold the plan's record against it afterwards."""

    def __init__(self, plan):
        self._plan, self._site = plan, plan.site
        self._before = live_objects(plan.site)

    def ended(self, status):
        done = self._plan.settled()
        assert done["status"] == status, done["error"]
        assert_nothing_stuck()
        assert_nothing_orphaned(self._site)
        before, after = (
            {label: _content(live) for label, live in objects.items()}
            for objects in (self._before, live_objects(self._site))
        )
        altered = {label for label in before | after if before.get(label) != after.get(label)}
        deleted = {label for label in before if before[label]["uid"] != after.get(label, {}).get("uid")}
        changes = {self._site.label(change): change for change in done.changes if change["action"] != "move"}

        def having(field, *values):
            return {label for label, change in changes.items() if change[field] in values}

        assert deleted <= having("action", "delete", "replace")
        assert having("state", "done") <= altered <= having("state", "done", "deleting", "writing")
        if status == "applied":
            assert having("state", "done") == changes.keys()
        elif status != "stale":
            account = done["error"].splitlines()[-1]
            assert all(changes[label]["name"] in account for label in altered), account
        return done

    def applied(self):
        done = self.ended("applied")
        self._site.assert_converged()
        return done


def assert_next_plan_converges(site):
    plan = site.plan()
    if plan["status"] != "empty":
        plan.apply()
    site.assert_converged()
    assert_nothing_orphaned(site)


def _content(live):
    metadata = live["metadata"]
    marks = {"uid": metadata["uid"], "labelled": is_labelled(live), "going": "deletionTimestamp" in metadata}
    return marks | {field: live.get(field) for field in ("data", "spec")}
