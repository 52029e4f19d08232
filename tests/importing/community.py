"""A repository in the shape of the big home clusters: every ks.yaml is found through one parent, which patches them."""

from pilotage import kyaml
from tests.importing.trees import FLUX, component, config, ks, kustomization, release, source, thing

NAMESPACES = ("media", "network", "storage", "tools")
SECRETS = {"SECRET_DOMAIN": "example.org"}


def _patch(kind, api, spec, **target):
    patch = kyaml.dump(thing(kind, "_", api=api, spec=spec))
    return {"patch": patch, "target": {"group": api.partition("/")[0], "kind": kind, **target}}


def _parent():
    for_releases = _patch("HelmRelease", "helm.toolkit.fluxcd.io/v2", {"install": {"crds": "CreateReplace"}})
    entries = [
        {"kind": "ConfigMap", "name": "cluster-settings"},
        {"kind": "Secret", "name": "cluster-secrets"},
        {"kind": "ConfigMap", "name": "cluster-settings-user", "optional": True},
    ]
    patches = [
        _patch("Kustomization", f"{FLUX}/v1", {"decryption": {"provider": "sops"}, "patches": [for_releases]}),
        _patch("Kustomization", f"{FLUX}/v1", {"postBuild": {"substituteFrom": entries}}, labelSelector="raw!=true"),
    ]
    return ks("cluster-apps", "./kubernetes/apps", dependsOn=[{"name": "cluster-meta"}], patches=patches)


def _app(namespace, name, number):
    folder = f"kubernetes/apps/{namespace}/{name}"
    spec = {
        "targetNamespace": namespace,
        "commonMetadata": {"labels": {"app.kubernetes.io/name": name}},
        "components": ["../../../../components/backup"],
        "postBuild": {"substitute": {"APP": name} | ({"CAPACITY": "20Gi"} if number % 2 else {})},
        "wait": number % 2 == 0,
    }
    if number:
        spec["dependsOn"] = [{"name": "app-0", "namespace": "storage"}]
    container = {
        "image": {"repository": f"ghcr.io/example/{namespace}-{name}", "tag": f"1.{number}.0"},
        "env": {"TZ": "${TIMEZONE}", "PORT": "${PORT}", "URL": "https://${APP}.${SECRET_DOMAIN}", "KEPT": "$${HOME}"},
    }
    chart = {"kind": "OCIRepository", "name": "app-template"}
    return {
        f"{folder}/ks.yaml": ks(name, f"./{folder}/app", None, **spec),
        f"{folder}/app/kustomization.yaml": kustomization("./helmrelease.yaml"),
        f"{folder}/app/helmrelease.yaml": release(name, chartRef=chart, values={"containers": {"app": container}}),
    }


def repository(sops, apps_in_each):
    secret = kyaml.dump(thing("Secret", "cluster-secrets", stringData=SECRETS))
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "${CAPACITY:=5Gi}"}}}
    dashboard = ks("dashboard", "./kubernetes/apps/tools/dashboard/app", None, targetNamespace="tools")
    dashboard["metadata"]["labels"] = {"raw": "true"}
    files = {
        ".sops.yaml": "creation_rules: []\n",
        "Taskfile.yaml": "version: '3'\n",
        "kubernetes/flux/cluster/ks.yaml": [ks("cluster-meta", "./kubernetes/flux/meta", wait=True), _parent()],
        "kubernetes/flux/meta/charts.yaml": source("HelmRepository", "charts", "https://charts.example.com"),
        "kubernetes/components/common/kustomization.yaml": component(
            "namespace.yaml", "settings.yaml", "secrets.sops.yaml", "chart.yaml"
        ),
        "kubernetes/components/common/namespace.yaml": thing("Namespace", "not-used"),
        "kubernetes/components/common/settings.yaml": config("cluster-settings", TIMEZONE="Europe/Paris", PORT="8080"),
        "kubernetes/components/common/secrets.sops.yaml": sops.encrypt(secret, "--encrypted-regex", "^stringData$"),
        "kubernetes/components/common/chart.yaml": source(
            "OCIRepository", "app-template", "oci://ghcr.io/example/helm/app-template", None, ref={"tag": "4.1.0"}
        ),
        "kubernetes/components/backup/kustomization.yaml": component("claim.yaml"),
        "kubernetes/components/backup/claim.yaml": thing("PersistentVolumeClaim", "${APP}", spec=claim),
        "kubernetes/apps/tools/dashboard/ks.yaml": dashboard,
        "kubernetes/apps/tools/dashboard/app/panel.yaml": config("panel", query="rate(${metric}[$$5m])"),
        "kubernetes/apps/tools/retired/ks.yaml": ks("retired", "./kubernetes/apps/tools/retired/app", None),
        "kubernetes/apps/tools/retired/app/old.yaml": config("old"),
    }
    for namespace in NAMESPACES:
        names = [f"app-{number}" for number in range(apps_in_each)]
        for number, name in enumerate(names):
            files |= _app(namespace, name, number)
        listed = [f"./{name}/ks.yaml" for name in names + ["dashboard"] * (namespace == "tools")]
        files[f"kubernetes/apps/{namespace}/kustomization.yaml"] = kustomization(
            *listed, namespace=namespace, components=["../../components/common"]
        )
    return files
