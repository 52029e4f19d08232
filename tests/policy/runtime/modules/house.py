"""A bit of everything, for the ConfigMaps of one namespace. Labels choose the callbacks, and data what they do."""

import json
import os
import time
from datetime import timedelta
from pathlib import Path

from pilotage.policy import Capability, PermanentError, Settings, owner_reference

NAMESPACE = os.environ["NAMESPACE"]
RELIST = float(os.environ.get("RELIST", "600"))

settings = Settings(name=NAMESPACE, log_level="debug", timeout=30, relist_seconds=RELIST, watch_idle_seconds=RELIST + 1)
house = Capability("house", namespaces=[NAMESPACE])
maps = house.when("ConfigMap")


def record(call, event=None, **fields):
    if event:
        data = event.object.get("data", {})
        fields |= {"name": event.object["metadata"]["name"], "phase": event.phase, "attempt": event.attempt, **data}
    with Path("calls").open("a") as calls:
        calls.write(json.dumps({"call": call, **fields}) + "\n")


def obey(event):
    data = event.object.get("data", {})
    while "wait_for" in data and not Path(data["wait_for"]).exists():
        time.sleep(0.01)
    if "give_up" in data:
        raise PermanentError
    if event.attempt <= int(data.get("failures", 0)):
        raise ValueError(data)
    return "not_yet" not in data


@maps.created_or_updated().with_label("admitted").mutate
@house.when("Secret").created().mutate
def label(request):
    request.set_label("example.com/team", "shop")


@maps.created_or_updated().with_label("admitted").validate
def no_debug(request):
    request.warn("checked")
    if "debug" in request.object.get("data", {}):
        request.deny("debug is not allowed", 422)


@maps.deleted().with_label("protected").validate
def keep(request):
    request.deny(f"{request.name} is protected")


@maps.created().with_label("remembered").validate
def remember(request):
    house.store[request.name] = request.object["data"]["value"]
    metadata = {"name": f"{request.name}-copy", "namespace": NAMESPACE}
    house.cluster.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    if "fail" in request.object["data"]:
        int(house.store[request.name])


@maps.created().with_label("counted").validate
def count(request):
    while not house.store.compare_and_set("count", seen := house.store.get("count"), str(int(seen or 0) + 1)):
        pass


@house.store.subscribe
def stored(values):
    record("stored", **values)


@maps.with_label("watched").watch
def watch(event):
    record("watch", event)
    obey(event)


@maps.deleted().with_label("watched").watch
def gone(event):
    record("gone", event)


@maps.with_label("reconciled").reconcile
@maps.with_label("in-line").ordered_by("namespace").alias("in-line").reconcile
def reconcile(event):
    record("reconcile", event)
    obey(event)


@maps.created().with_label("owner").reconcile
def own(event):
    metadata = {"name": "owned", "namespace": NAMESPACE, "ownerReferences": [owner_reference(event.object)]}
    house.cluster.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    house.cluster.write_event(event.object, "Owned", "Made what it owns")
    for old in house.cluster.list("ConfigMap", NAMESPACE, labels="obsolete"):
        house.cluster.delete(old)
    house.cluster.patch(event.object, {"data": {"owns": house.cluster.get("ConfigMap", "owned", NAMESPACE)["kind"]}})


@maps.with_label("finalized").finalize
def finalize(event):
    record("finalize", event)
    return obey(event)


@house.schedule(every=timedelta(seconds=1), completions=3)
def thrice():
    record("thrice")


@house.schedule(every=timedelta(days=1))
def daily():
    record("daily")


@house.schedule(every=timedelta(seconds=1), completions=1)
def flaky():
    record("flaky")
    if not Path("tried").exists():
        Path("tried").touch()
        raise ValueError
