"""A module's objects as a Helm chart, and the Zarf package that installs it."""

import copy
import json
import math
from importlib.resources import files

import yaml

from pilotage import kyaml
from pilotage.objects import Manifest
from pilotage.policy.assets.names import Names
from pilotage.policy.assets.options import Options

# Helm drops the first from whatever it renders, and Zarf fills in what starts with the second.
_REWRITTEN = ("<no value>", "###ZARF_")


def chart_files(names: Names, options: Options, objects: list[Manifest], ca: str, version: str) -> dict[str, str]:
    """Return text by path. The Namespace is left out: a release would own it, and take its other modules along."""
    deployments = {_component(each): _without_values(each, options) for each in objects if each["kind"] == "Deployment"}
    fixed = [each for each in objects if each["kind"] not in ("Deployment", "Namespace")]
    chart = {
        "apiVersion": "v2",
        "name": names.whole,
        "description": f"The policy module {names.module}, for the namespace {names.namespace}.",
        "type": "application",
        "version": version,
    }
    templates = files(__package__).joinpath("chart_templates").iterdir()
    return {
        "Chart.yaml": kyaml.dump(chart),
        "values.yaml": kyaml.dump(_values(options)),
        "files/objects.yaml": "---\n".join(map(_inert, fixed)),
        "files/deployments.json": json.dumps(deployments, indent=2) + "\n",
        "files/monitors.json": json.dumps(_monitors(names, list(deployments), ca), indent=2) + "\n",
        **{f"templates/{each.name}": each.read_text("utf-8") for each in templates},
    }


def zarf_package(names: Names, options: Options, chart_path: str, version: str) -> Manifest:
    chart = {
        "name": "module",
        "releaseName": names.short,
        "namespace": names.namespace,
        "localPath": chart_path,
        "version": version,
    }
    images = {} if options.url else {"images": [options.image]}
    return {
        "kind": "ZarfPackageConfig",
        "metadata": {"name": names.whole, "description": f"The policy module {names.module}.", "version": version},
        "components": [{"name": "module", "required": True, "charts": [chart], **images}],
    }


def _values(options: Options) -> Manifest:
    return {
        "image": options.image,
        "pullSecret": options.pull_secret,
        "admission": {"replicas": options.replicas, "resources": options.resources},
        "watcher": {"resources": options.resources},
        "nodeSelector": options.node_selector,
        "tolerations": list(options.tolerations),
        "priorityClassName": options.priority_class,
        "serviceMonitor": {"enabled": False, "labels": {}},
    }


def _component(deployment: Manifest) -> str:
    return str(deployment["metadata"]["labels"]["app.kubernetes.io/component"])


def _without_values(deployment: Manifest, options: Options) -> Manifest:
    """What the template sets only from a value that is not empty must not be there already."""
    bare = copy.deepcopy(deployment)
    pod = bare["spec"]["template"]["spec"]
    for field in ("nodeSelector", "tolerations", "priorityClassName"):
        pod.pop(field, None)
    if made := [each for each in pod.pop("imagePullSecrets", ()) if each["name"] != options.pull_secret]:
        pod["imagePullSecrets"] = made
    return bare


def _inert(manifest: Manifest) -> str:
    text = kyaml.dump(manifest)
    if any(each in text for each in _REWRITTEN):
        text = yaml.safe_dump(manifest, default_style='"', width=math.inf)
        for each in _REWRITTEN:
            text = text.replace(each, f"\\x{ord(each[0]):x}{each[1:]}")
    return text


def _monitors(names: Names, components: list[str], ca: str) -> list[Manifest]:
    """The watcher serves the same certificate as the webhook, so both are checked against that one name."""
    tls = {"ca": {"configMap": {"name": names.of("ca"), "key": "ca.crt"}}, "serverName": names.service_host}
    endpoints = [{"port": "https", "scheme": "https", "path": "/metrics", "tlsConfig": tls}]
    monitors = [
        names.namespaced(
            "monitoring.coreos.com/v1",
            "ServiceMonitor",
            each,
            spec={"selector": {"matchLabels": names.labels_of(each)}, "endpoints": endpoints},
        )
        for each in components
    ]
    return [names.namespaced("v1", "ConfigMap", "ca", data={"ca.crt": ca}), *monitors] if monitors else []
