"""What is deployed: apps of four objects each, in one kustomization that Pilotage and kubectl both read."""

import json
from dataclasses import dataclass

from pilotage.sources.tree import Tree

OBJECTS_IN_APP = 4
FOLDER = "templates/apps/apps"

_APP = """\
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {name}
  namespace: ${{namespace}}
  labels: {labels}
  annotations:
    example.com/contact: platform@example.com
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {name}
  namespace: ${{namespace}}
  labels: {labels}
data:
  LOG_LEVEL: info
  CACHE_SECONDS: "300"
  PUBLIC_URL: https://{name}.example.com
---
apiVersion: v1
kind: Service
metadata:
  name: {name}
  namespace: ${{namespace}}
  labels: {labels}
spec:
  selector:
    app: {name}
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  namespace: ${{namespace}}
  labels: {labels}
spec:
  replicas: 0
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      serviceAccountName: {name}
      containers:
        - name: app
          image: registry.example.com/app:{tag}
          envFrom:
            - configMapRef:
                name: {name}
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
"""


@dataclass(frozen=True)
class Inputs:
    """`tag` is in one object and `release` in all. `comment` changes no object, only the key of the build."""

    tag: str = "first"
    release: str = "first"
    comment: str = ""


@dataclass(frozen=True)
class Workload:
    """Some instances of one template. Each has a namespace of its own, unless told to share."""

    apps: int
    instances: int = 1
    share_namespace: bool = False

    @property
    def objects(self) -> int:
        return self.instances * self.apps * OBJECTS_IN_APP

    def namespaces(self, name: str) -> list[str]:
        """Return the namespace of each instance, when deployed under a name."""
        return [f"{name}-{0 if self.share_namespace else number}" for number in range(self.instances)]

    def values(self, name: str, number: int, inputs: Inputs) -> dict[str, str]:
        return {
            "namespace": self.namespaces(name)[number],
            "prefix": _prefix(number),
            "tag": Inputs.tag if number else inputs.tag,
            "release": inputs.release,
        }

    def kustomization(self, inputs: Inputs) -> dict[str, str]:
        apps = "".join(map(app, range(self.apps)))
        return {"kustomization.yaml": "resources: [apps.yaml]\n", "apps.yaml": f"# {inputs.comment}\n{apps}"}

    def project(self, name: str, inputs: Inputs) -> Tree:
        """Return a project with one cluster, both called `name`."""
        kustomization = {
            "name": "apps",
            "path": "./apps",
            "wait": False,
            "substitutions": [{"name": variable} for variable in ("prefix", "tag", "release")],
        }
        instances = [
            {"name": _prefix(number), "template": "apps", "values": self.values(name, number, inputs)}
            for number in range(self.instances)
        ]
        files = {
            "kustodian.yaml": document("Project", name),
            "templates/apps/template.yaml": document("Template", "apps", kustomizations=[kustomization]),
            f"clusters/{name}/cluster.yaml": document("Cluster", name, templates=instances),
            **{f"{FOLDER}/{file}": text for file, text in self.kustomization(inputs).items()},
        }
        return Tree({path: text.encode() for path, text in files.items()})


def first_app() -> str:
    """Return the name of the objects of the first instance's first app."""
    return f"{_prefix(0)}-0"


def _prefix(instance: int) -> str:
    return f"team{instance}"


def app(number: int) -> str:
    name = f"${{prefix}}-{number}"
    labels = json.dumps({"app": name, "example.com/release": "${release}"})
    return _APP.format(name=name, labels=labels, tag="stable" if number else "${tag}")


def document(kind: str, name: str, **spec: object) -> str:
    whole = {"apiVersion": "kustodian.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
    return json.dumps(whole, indent=2)
