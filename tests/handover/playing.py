"""kustomize-controller's writes, played on a real API server. No Flux controller runs in a test.

The rules are those of its source: a suspended Kustomization does nothing, not even when it is deleted; an object marked
`reconcile: disabled` is neither applied nor pruned; and only what still has the owner's labels is pruned.
"""

import json

from pilotage.objects import ObjectKey, dig
from tests.support.access import manifest

FLUX = "kustomize.toolkit.fluxcd.io"
MANAGER = "kustomize-controller"


def kustomization(namespace, name, depends_on=(), **spec):
    source = {"kind": "GitRepository", "name": "fleet"}
    spec = {"interval": "10m", "prune": True, "path": f"./{name}", "sourceRef": source} | spec
    spec |= {"dependsOn": [{"name": each} for each in depends_on]} if depends_on else {}
    return manifest(f"{FLUX}/v1", "Kustomization", namespace, name, spec=spec)


def helm_release(name="redis", version="1.0.0"):
    chart = {"chart": name, "version": version, "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
    return manifest(
        "helm.toolkit.fluxcd.io/v2", "HelmRelease", "", name, spec={"interval": "1h", "chart": {"spec": chart}}
    )


def helm_repository():
    spec = {"interval": "1h", "url": "https://charts.example.com"}
    return manifest("source.toolkit.fluxcd.io/v1", "HelmRepository", "", "charts", spec=spec)


def entry_of(obj):
    key = ObjectKey.of(obj)
    name = key.name.replace(":", "__")
    return {"id": f"{key.namespace}_{name}_{key.group}_{key.kind}", "v": obj["apiVersion"].rpartition("/")[2]}


class Flux:
    """`source` holds each Kustomization's objects, as its repository would."""

    def __init__(self, kube, namespace):
        self.kube, self.namespace, self.source = kube, namespace, {}
        self._known = {}

    def bootstrap(self, root, /, **source):
        """The first of the root's objects is the root. Parents come before their children."""
        self.source |= source
        self.kube.apply(self._resource(source[root][0]), source[root][0], manager=MANAGER)
        self.reconcile(*source)

    def get(self, name):
        return self.live(kustomization(self.namespace, name))

    def live(self, obj):
        return self.kube.get(self._resource(obj), self.namespace, obj["metadata"]["name"])

    def edit(self, name, patch, manager="flux"):
        self.kube.patch(self._resource(self.get(name)), self.namespace, name, patch, manager=manager)

    def reconcile(self, *names):
        for name in names or self.source:
            if (live := self.get(name)) and not live["spec"].get("suspend"):
                self._reconcile(name, live)

    def report(self, name, ready, **status):
        generation = self.get(name)["metadata"]["generation"]
        condition = {"type": "Ready", "status": ready, "reason": "Played", "message": ""}
        condition |= {"observedGeneration": generation, "lastTransitionTime": "2030-01-01T00:00:00Z"}
        body = {"status": {"conditions": [condition], "observedGeneration": generation, **status}}
        path = f"{self._resource(self.get(name)).path(self.namespace, name)}/status"
        self.kube.request("PATCH", path, body=body, content_type="application/merge-patch+json")

    def _reconcile(self, name, live):
        labels = {f"{FLUX}/name": name, f"{FLUX}/namespace": self.namespace}
        objects = [self._placed(each, labels) for each in self.source[name]]
        self._known |= {entry_of(each)["id"]: each for each in objects}
        for each in objects:
            if not _is_excluded(self.live(each)):
                self.kube.apply(self._resource(each), each, manager=MANAGER)
        entries = [entry_of(each) for each in objects]
        for entry in dig(live, "status", "inventory", "entries") or ():
            stale = entry not in entries and self.live(self._known[entry["id"]])
            if stale and labels.items() <= stale["metadata"].get("labels", {}).items() and not _is_excluded(stale):
                metadata = stale["metadata"]
                self.kube.delete(self._resource(stale), self.namespace, metadata["name"], uid=metadata["uid"])
        self.report(name, "True", inventory={"entries": entries})

    def _placed(self, obj, labels):
        obj = json.loads(json.dumps(obj))
        obj["metadata"].pop("namespace", None)
        obj["metadata"] |= {"labels": labels} | (
            {"namespace": self.namespace} if self._resource(obj).namespaced else {}
        )
        return obj

    def _resource(self, obj):
        return self.kube.discovery.find(obj["apiVersion"], obj["kind"])


def _is_excluded(live):
    return dig(live, "metadata", "annotations", f"{FLUX}/reconcile") == "disabled"
