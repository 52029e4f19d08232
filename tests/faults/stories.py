"""Plans that make each kind of write, and the request in each at which a fault strikes."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.faults.audit import write_to
from tests.support.access import manifest
from tests.support.plans import App, annotated, config, deployment, job


def planned(site, before, after, **settings):
    """Plan the step from one set of objects to another, beside a bystander."""
    site.deploy(web=App(config("bystander"), *before, **settings))
    return site.publish(web=App(config("bystander"), *after, **settings)).plan()


def create(site):
    return planned(site, [], [config("subject"), config("sibling"), deployment("later")])


def update(site):
    return planned(site, [config("subject", a="1", b="1")], [config("subject", a="2"), deployment("later")])


def delete(site):
    return planned(site, [config("subject"), config("sibling")], [])


def keep(site):
    return planned(site, [annotated(config("subject"), {"helm.sh/resource-policy": "keep"})], [])


def replace(site):
    return planned(site, [job("subject")], [job("subject", image="app:2")])


def adopt(site):
    site.kubectl_apply(config("subject", a="1", dropped="1"))
    return planned(site, [], [config("subject", a="2")])


def hand_over(site):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "subject"}
    spec = {"scaleTargetRef": target, "maxReplicas": 5}
    scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "", "scaler", spec=spec)
    before = deployment("subject", spec={"replicas": 3})
    return planned(site, [before], [deployment("subject", image="app:2"), scaler], wait=False)


def recreate(site):
    after = deployment("subject", image="app:2", spec={"strategy": {"type": "Recreate"}})
    return planned(site, [deployment("subject")], [after], wait=False)


def restart(site):
    reader = deployment("reader", envFrom=[{"configMapRef": {"name": "subject"}}])
    return planned(site, [config("subject", a="1"), reader], [config("subject", a="2"), reader], wait=False)


def _patch(content_type, manager="pilotage"):
    def when(request):
        is_chosen = content_type in request.headers["Content-Type"] and request.query["fieldManager"] == manager
        return request.is_write and is_chosen

    return {"method": "PATCH", "path": "/subject", "when": when}


@dataclass(frozen=True)
class Point:
    """`holds` is given the live objects once the plan has been applied."""

    story: Callable
    request: dict
    holds: Callable


def _has_data(**data):
    return lambda live: live["ConfigMap subject"]["data"] == data


def _has_new_job(live):
    return live["Job subject"]["spec"]["template"]["spec"]["containers"][0]["image"] == "app:2"


def _has_spec(**spec):
    return lambda live: spec.items() <= live["Deployment subject"]["spec"].items()


POINTS = {
    "create": Point(create, write_to("subject"), _has_data(a="1")),
    "update": Point(update, write_to("subject"), _has_data(a="2")),
    "delete": Point(delete, write_to("subject", "DELETE"), lambda live: "ConfigMap subject" not in live),
    "keep": Point(keep, write_to("subject"), lambda live: "labels" not in live["ConfigMap subject"]["metadata"]),
    "replace-delete": Point(replace, write_to("subject", "DELETE"), _has_new_job),
    "replace-create": Point(replace, write_to("subject"), _has_new_job),
    "adopt-managers": Point(adopt, _patch("json-patch"), _has_data(a="2")),
    "adopt-apply": Point(adopt, _patch("apply-patch"), _has_data(a="2")),
    "hand-over": Point(hand_over, _patch("apply-patch", "pilotage-handover"), _has_spec(replicas=3)),
    "recreate": Point(recreate, _patch("merge-patch"), _has_spec(strategy={"type": "Recreate"})),
    "restart": Point(
        restart, write_to("reader"), lambda live: live["Deployment reader"]["metadata"]["generation"] == 2
    ),
}
