"""What `/metrics` shows. A module's own metrics, made with prometheus_client, show beside these."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 30)
_POLICY = ("capability", "policy", "action")

_CALLS = Counter("pilotage_policy_calls", "Calls of each callback, by how they ended.", (*_POLICY, "result"))
_SECONDS = Histogram("pilotage_policy_call_seconds", "The time that each callback took.", _POLICY, buckets=_BUCKETS)

REFUSED = Counter("pilotage_policy_refused_requests", "Requests that reached no policy, by cause.", ("cause",))
WATCH_RESTARTS = Counter(
    "pilotage_policy_watch_restarts", "Watches that were listed anew, by cause.", ("kind", "cause")
)
WAITING = Gauge("pilotage_policy_waiting_events", "Events that wait to be reconciled or finalized.")
ACTIVE = Gauge("pilotage_policy_watcher_active", "1 on the replica that runs the watches and schedules.")


def count_call(capability: str, policy: str, action: str, result: str, seconds: float) -> None:
    calls, times = _series(capability, policy, action, result)
    calls.inc()
    times.observe(seconds)


@cache
def _series(capability: str, policy: str, action: str, result: str) -> tuple[Counter, Histogram]:
    return _CALLS.labels(capability, policy, action, result), _SECONDS.labels(capability, policy, action)
