"""Kinds that keep pods running. One is healthy when its rollout is over, as `kubectl rollout status` sees it."""

from pilotage.hooks import is_hook
from pilotage.kube.health.rules import rule
from pilotage.kube.health.status import condition, count, explain
from pilotage.kube.health.verdict import HEALTHY, Health
from pilotage.objects import Manifest, dig


@rule("apps", "Deployment")
def deployment(manifest: Manifest) -> Health:
    wanted = _replicas(manifest)
    waiting = (
        _unseen(manifest)
        or _short(count(manifest, "updatedReplicas"), wanted, "updated")
        or _short(count(manifest, "availableReplicas"), wanted, "available")
        or _surplus(manifest, wanted)
    )
    if not waiting:
        return HEALTHY
    if dig(manifest, "spec", "paused"):
        return Health("unknown", f"The rollout is paused. {waiting}")
    if condition(manifest, "Progressing").reason == "ProgressDeadlineExceeded":
        return Health("failed", f"The rollout passed its progress deadline. {_with_refusal(manifest, waiting)}")
    return Health("progressing", _with_refusal(manifest, waiting))


@rule("apps", "StatefulSet")
def stateful_set(manifest: Manifest) -> Health:
    wanted = _replicas(manifest)
    held_back = dig(manifest, "spec", "updateStrategy", "rollingUpdate", "partition") or 0
    return _verdict(
        _unseen(manifest)
        or _short(count(manifest, "updatedReplicas"), _to_update(manifest, wanted - held_back), "updated")
        or _short(count(manifest, "availableReplicas"), wanted, "available")
        or _surplus(manifest, wanted)
    )


@rule("apps", "DaemonSet")
def daemon_set(manifest: Manifest) -> Health:
    wanted = count(manifest, "desiredNumberScheduled")
    return _verdict(
        _unseen(manifest)
        or _short(count(manifest, "updatedNumberScheduled"), _to_update(manifest, wanted), "updated")
        or _short(count(manifest, "numberAvailable"), wanted, "available")
    )


@rule("apps", "ReplicaSet")
@rule("", "ReplicationController")
def replica_set(manifest: Manifest) -> Health:
    wanted = _replicas(manifest)
    waiting = (
        _unseen(manifest)
        or _short(count(manifest, "availableReplicas"), wanted, "available")
        or _surplus(manifest, wanted)
    )
    return _verdict(waiting and _with_refusal(manifest, waiting))


@rule("", "Pod")
def pod(manifest: Manifest) -> Health:
    phase = dig(manifest, "status", "phase")
    if phase == "Failed":
        reason, message = dig(manifest, "status", "reason"), dig(manifest, "status", "message")
        return Health("failed", explain("The pod failed", reason, message))
    if phase == "Succeeded" or (condition(manifest, "Ready").is_true and not is_hook(manifest)):
        return HEALTHY
    return Health("progressing", "The pod has not finished" if is_hook(manifest) else "The pod is not ready")


def _verdict(waiting: str) -> Health:
    return Health("progressing", waiting) if waiting else HEALTHY


def _replicas(manifest: Manifest) -> int:
    return int(manifest["spec"].get("replicas", 1))


def _to_update(manifest: Manifest, pods: int) -> int:
    """Under OnDelete the controller replaces no pod, so there is no update to wait for."""
    return 0 if dig(manifest, "spec", "updateStrategy", "type") == "OnDelete" else pods


def _unseen(manifest: Manifest) -> str:
    return "" if count(manifest, "observedGeneration") else "Its controller has not seen it yet"


def _short(pods: int, wanted: int, state: str) -> str:
    return f"{pods} of {wanted} pods {state}" if pods < wanted else ""


def _surplus(manifest: Manifest, wanted: int) -> str:
    extra = count(manifest, "replicas") - wanted
    return f"{extra} old {'pod is' if extra == 1 else 'pods are'} still running" if extra > 0 else ""


def _with_refusal(manifest: Manifest, waiting: str) -> str:
    """Add why pods cannot be made, such as a quota."""
    refusal = condition(manifest, "ReplicaFailure")
    return explain(waiting, refusal.message) if refusal.is_true else waiting
