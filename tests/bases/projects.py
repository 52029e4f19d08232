"""Projects that name remote bases, and what those give."""

from pilotage import kyaml
from tests.support.projects import STAGING, template_files

KUSTOMIZATION = "templates/web/app/kustomization.yaml"


def config_map(name, greeting="hello"):
    return kyaml.dump({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": greeting}})


def library_files(greeting):
    return {
        "deploy/prod/kustomization.yaml": "namePrefix: prod-\nresources: [../base]\n",
        "deploy/base/kustomization.yaml": "resources: [map.yaml]\n",
        "deploy/base/map.yaml": config_map("map", greeting),
        "main.go": "package main\n",
    }


def naming(*resources, **fields):
    """The template `web`, on the cluster `staging`."""
    kustomization = kyaml.dump({"resources": list(resources), **fields})
    return template_files("web", manifest="", substitute="none") | STAGING | {KUSTOMIZATION: kustomization}
