import pytest

from pilotage.kube.health import Health, assess, assess_absent

KINDS = {
    "Deployment": "apps/v1",
    "StatefulSet": "apps/v1",
    "DaemonSet": "apps/v1",
    "ReplicaSet": "apps/v1",
    "Job": "batch/v1",
    "CronJob": "batch/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "APIService": "apiregistration.k8s.io/v1",
    "Ingress": "networking.k8s.io/v1",
    "Gateway": "gateway.networking.k8s.io/v1",
    "Widget": "example.com/v1",
}
ROLLED_OUT = {"observedGeneration": 2, "replicas": 3, "updatedReplicas": 3, "availableReplicas": 3}
ON_ALL_NODES = {"observedGeneration": 2, "desiredNumberScheduled": 3, "updatedNumberScheduled": 3, "numberAvailable": 3}
ON_DELETE = {"updateStrategy": {"type": "OnDelete"}}
PARTITION = {"updateStrategy": {"rollingUpdate": {"partition": 2}}}
ONE_UPDATED = ROLLED_OUT | {"updatedReplicas": 1}


def live(kind, spec=None, status=None, **metadata):
    return {
        "apiVersion": KINDS.get(kind, "v1"),
        "kind": kind,
        "metadata": {"name": "web", "generation": 2} | metadata,
        "spec": {"replicas": 3} | (spec or {}),
        "status": status,
    }


def having(name, status="True", **fields):
    return {"conditions": [{"type": name, "status": status} | fields]}


DEADLINE = having("Progressing", "False", reason="ProgressDeadlineExceeded")


@pytest.mark.parametrize(
    ("kind", "spec", "status", "state", "message"),
    [
        ("Deployment", {}, ROLLED_OUT, "healthy", ""),
        ("Deployment", {}, ROLLED_OUT | {"observedGeneration": 1}, "progressing", "has not seen the latest"),
        ("Deployment", {"replicas": 0}, {}, "progressing", "has not seen it"),
        ("Deployment", {"replicas": 0}, {"observedGeneration": 2}, "healthy", ""),
        ("Deployment", {}, ONE_UPDATED, "progressing", "1 of 3 pods updated"),
        ("Deployment", {}, ROLLED_OUT | {"availableReplicas": 2}, "progressing", "2 of 3 pods available"),
        ("Deployment", {}, ROLLED_OUT | {"replicas": 4}, "progressing", "1 old pod is"),
        ("Deployment", {}, ONE_UPDATED | DEADLINE, "failed", "progress deadline"),
        ("Deployment", {}, ONE_UPDATED | DEADLINE | {"observedGeneration": 1}, "progressing", "has not seen"),
        ("Deployment", {"paused": True}, ONE_UPDATED, "unknown", "paused"),
        ("StatefulSet", {}, ROLLED_OUT, "healthy", ""),
        ("StatefulSet", {}, ONE_UPDATED, "progressing", "1 of 3 pods updated"),
        ("StatefulSet", PARTITION, ONE_UPDATED, "healthy", ""),
        ("StatefulSet", PARTITION, ROLLED_OUT | {"updatedReplicas": 0}, "progressing", "0 of 1 pods updated"),
        ("StatefulSet", ON_DELETE, ONE_UPDATED, "healthy", ""),
        ("StatefulSet", ON_DELETE, ONE_UPDATED | {"availableReplicas": 0}, "progressing", "0 of 3 pods available"),
        ("DaemonSet", {}, ON_ALL_NODES, "healthy", ""),
        ("DaemonSet", {}, {"desiredNumberScheduled": 0}, "progressing", "has not seen it"),
        ("DaemonSet", {}, ON_ALL_NODES | {"updatedNumberScheduled": 1}, "progressing", "1 of 3 pods updated"),
        ("DaemonSet", ON_DELETE, ON_ALL_NODES | {"updatedNumberScheduled": 1}, "healthy", ""),
        ("ReplicaSet", {}, ROLLED_OUT, "healthy", ""),
        (
            "ReplicaSet",
            {},
            {"observedGeneration": 2} | having("ReplicaFailure", message="quota"),
            "progressing",
            "quota",
        ),
        ("Pod", {}, {"phase": "Running"} | having("Ready"), "healthy", ""),
        ("Pod", {}, {"phase": "Running"} | having("Ready", "False"), "progressing", "not ready"),
        ("Pod", {}, {"phase": "Succeeded"}, "healthy", ""),
        ("Pod", {}, {"phase": "Failed", "reason": "Evicted"}, "failed", "Evicted"),
        ("Job", {}, {"active": 1, "failed": 2}, "progressing", "0 of 1 pods completed"),
        ("Job", {}, having("Complete"), "healthy", ""),
        ("Job", {}, having("Failed", reason="DeadlineExceeded"), "failed", "DeadlineExceeded"),
        ("Job", {"suspend": True}, {}, "healthy", "Suspended"),
        ("CronJob", {}, {}, "healthy", ""),
        ("PersistentVolumeClaim", {}, {"phase": "Pending"}, "progressing", "Not bound"),
        ("PersistentVolumeClaim", {}, {"phase": "Bound"}, "healthy", ""),
        ("PersistentVolumeClaim", {}, {"phase": "Lost"}, "failed", "gone"),
        ("PersistentVolume", {}, {"phase": "Available"}, "healthy", ""),
        ("PersistentVolume", {}, {"phase": "Failed"}, "failed", "reclaimed"),
        ("Service", {"type": "LoadBalancer"}, {"loadBalancer": {}}, "healthy", "No external address"),
        ("CustomResourceDefinition", {}, {"conditions": None}, "progressing", "Not established"),
        ("CustomResourceDefinition", {}, having("Established"), "healthy", ""),
        ("CustomResourceDefinition", {}, having("NamesAccepted", "False", message="in use"), "failed", "in use"),
        ("APIService", {}, having("Available", "False", message="no endpoints"), "progressing", "no endpoints"),
        ("APIService", {}, having("Available"), "healthy", ""),
        ("Namespace", {}, {"phase": "Active"}, "healthy", ""),
        ("ConfigMap", {}, None, "healthy", ""),
        ("Ingress", {}, {"loadBalancer": {}}, "healthy", ""),
        ("Gateway", {}, None, "unknown", "no status"),
        ("Widget", {}, None, "unknown", "no status"),
        ("Widget", {}, {"phase": "Up"}, "unknown", "no Ready condition"),
        ("Widget", {}, {"observedGeneration": "5d8f", "conditions": ["Ready", None]}, "unknown", "no Ready"),
        ("Widget", {}, "fine", "unknown", "no Ready"),
        ("Widget", {}, having("Ready"), "healthy", ""),
        ("Widget", {}, having("Ready", observedGeneration=1), "progressing", "has not seen"),
        ("Widget", {}, having("Ready") | {"observedGeneration": 1}, "progressing", "has not seen"),
        ("Widget", {}, having("Ready", "Unknown", message="Issuing"), "progressing", "Issuing"),
        ("Widget", {}, having("Reconciling"), "progressing", "Reconciling"),
        ("Widget", {}, having("Stalled", reason="InvalidPath"), "failed", "InvalidPath"),
        ("Widget", {}, {"observedGeneration": -1}, "progressing", "has not seen"),
        (
            "Widget",
            {},
            {"observedGeneration": -1} | having("Ready", "False", observedGeneration=2, reason="BuildFailed"),
            "progressing",
            "BuildFailed",
        ),
    ],
)
def test_the_rule_of_each_kind(kind, spec, status, state, message):
    health = assess(live(kind, spec, status))
    assert health.state == state
    assert message in health.message


def test_an_object_being_deleted_names_what_holds_it():
    deleted = live("ConfigMap", deletionTimestamp="2025-01-01T00:00:00Z", finalizers=["example.com/backup"])
    assert assess(deleted) == Health("progressing", "Being deleted, and held by example.com/backup")


def test_a_job_that_its_ttl_removes_has_finished():
    spec = {"ttlSecondsAfterFinished": 0}
    assert assess(live("Job", spec, having("Complete"), deletionTimestamp="2025-01-01T00:00:00Z")).state == "healthy"
    assert assess_absent(live("Job", spec)).state == "healthy"
    assert assess_absent(live("Job")).state == "failed"
