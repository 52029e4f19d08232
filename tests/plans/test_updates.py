"""Updates that a plain server-side apply gets wrong."""

import pytest

from tests.support.access import eventually, manifest
from tests.support.plans import App, annotated, claim, config, deployment, job

pytestmark = pytest.mark.slow

FORCE = {"kustomize.toolkit.fluxcd.io/force": "enabled"}


def autoscaler():
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 10}
    return manifest("autoscaling/v2", "HorizontalPodAutoscaler", "", "web", spec=spec)


def replicas(site):
    return site.live(deployment())["spec"]["replicas"]


def test_a_changed_job_is_a_confirmed_replacement_and_its_old_pods_go(site):
    site.deploy(web=[job()])
    old_pod = site.kubectl("get", "pods", "-o", "name")

    plan = site.deploy(web=[job(image="app:2")])

    change = plan.change("Job migrate")
    assert (change["action"], change["needs_confirmation"]) == ("replace", True)
    assert plan.edits("Job migrate") == ["- image: app:1", "+ image: app:2"]
    eventually(lambda: site.kubectl("get", "pods", "-o", "name"), lambda pods: pods and old_pod not in pods)
    site.assert_converged()


def test_the_force_annotation_confirms_a_replacement_but_never_of_a_claim(site):
    def objects(version):
        return App(annotated(job(image=version), FORCE), annotated(claim(storageClassName=version), FORCE), wait=False)

    site.deploy(web=objects("one"))

    plan = site.publish(web=objects("two")).plan()

    assert {change["kind"]: (change["action"], change["needs_confirmation"]) for change in plan.changes} == {
        "Job": ("replace", False),
        "PersistentVolumeClaim": ("replace", True),
    }


def test_an_invalid_object_is_never_replaced(site):
    site.deploy(web=[job()])

    plan = site.publish(web=[job(image="app:2", spec={"backoffLimit": -1})]).plan()

    assert (plan["status"], plan.changes) == ("failed", [])
    assert "backoffLimit" in plan.causes["web"]


def test_handing_replicas_to_an_autoscaler_keeps_the_scale(site):
    site.deploy(web=[deployment(spec={"replicas": 5})])

    assert site.deploy(web=[deployment(), autoscaler()]).actions == {"HorizontalPodAutoscaler web": "create"}
    site.deploy(web=[deployment(image="app:2"), autoscaler()])

    assert replicas(site) == 5
    site.assert_converged()


@pytest.mark.parametrize("ours", [True, False])
def test_an_autoscalers_scale_is_neither_drift_nor_undone(site, ours):
    others = [autoscaler()] if ours else []
    site.deploy(web=[deployment(spec={"replicas": 5}), *others])
    if not ours:
        site.kubectl_apply(autoscaler())
    site.kubectl("scale", "deployment/web", "--replicas=8")

    assert (site.check()["drift"], site.plan()["status"]) == ("none", "empty")
    site.deploy(web=[deployment(image="app:2", spec={"replicas": 5}), *others])
    assert replicas(site) == 8


def test_without_its_autoscaler_a_workload_returns_to_its_own_scale(site):
    site.deploy(web=[deployment(spec={"replicas": 2}), autoscaler()])
    site.kubectl("scale", "deployment/web", "--replicas=4")
    site.plan()

    plan = site.deploy(web=[deployment(spec={"replicas": 2})])

    assert plan.edits("Deployment web") == ["- replicas: 4", "+ replicas: 2"]


def test_a_field_set_to_its_default_is_still_watched(site):
    site.deploy(web=[deployment()])
    assert site.publish(web=[deployment(spec={"replicas": 1})]).plan()["status"] == "empty"
    site.kubectl("scale", "deployment/web", "--replicas=3")

    assert site.plan().edits("Deployment web") == ["- replicas: 3", "+ replicas: 1"]


def test_switching_to_recreate_is_an_update(site):
    site.deploy(web=[deployment()])
    uid = site.live(deployment())["metadata"]["uid"]

    plan = site.deploy(web=[deployment(spec={"strategy": {"type": "Recreate"}})])

    assert plan.edits("Deployment web") == ["- type: RollingUpdate", "+ type: Recreate"]
    live = site.live(deployment())
    assert (live["metadata"]["uid"], live["spec"]["strategy"]) == (uid, {"type": "Recreate"})
    site.assert_converged()


def test_one_port_number_with_two_protocols_is_two_ports(site):
    def service(udp_target):
        ports = [{"name": "tcp", "port": 53}, {"name": "udp", "port": 53, "protocol": "UDP", "targetPort": udp_target}]
        return manifest("v1", "Service", "", "dns", spec={"type": "NodePort", "ports": ports})

    site.deploy(web=[service(1053)])

    assert site.deploy(web=[service(2053)]).edits("Service dns") == ["- targetPort: 1053", "+ targetPort: 2053"]
    site.assert_converged()


def test_a_list_kind_is_its_items(site):
    site.deploy(web=[{"apiVersion": "v1", "kind": "ConfigMapList", "items": [config("one"), config("two")]}])

    assert site.inventory.keys() == {"Namespace", "ConfigMap one", "ConfigMap two"}


def test_a_pod_may_wait_for_its_service_account_and_priority_class(site):
    site.make_namespace()
    spec = {
        "containers": [{"name": "a", "image": "a"}],
        "serviceAccountName": "robot",
        "priorityClassName": site.namespace,
    }
    priority = manifest("scheduling.k8s.io/v1", "PriorityClass", "", site.namespace, value=5)

    plan = site.deploy(
        web=[manifest("v1", "Pod", "", "one", spec=spec), manifest("v1", "ServiceAccount", "", "robot"), priority]
    )

    assert plan.change("Pod one")["validated"] is False
    site.assert_converged()


def test_replacing_an_autoscaled_workload_keeps_its_scale(site):
    site.deploy(web=[deployment(), autoscaler()])
    site.kubectl("scale", "deployment/web", "--replicas=3")
    relabelled = deployment()
    relabelled["spec"]["selector"]["matchLabels"]["tier"] = "front"
    relabelled["spec"]["template"]["metadata"]["labels"]["tier"] = "front"

    assert site.deploy(web=[relabelled, autoscaler()]).actions == {"Deployment web": "replace"}
    assert replicas(site) == 3
