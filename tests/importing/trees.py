"""Trees to import, and what the projects that come of them render."""

from click.testing import CliRunner

from pilotage import kyaml
from pilotage.cli.main import main
from pilotage.importing.importer import import_tree
from pilotage.importing.model import Choices
from pilotage.objects import ObjectKey
from pilotage.project.loading import load_project
from pilotage.project.resolving import resolve_cluster
from pilotage.render.cluster import render_cluster
from pilotage.render.renderer import MemoryCache, Renderer
from pilotage.secrets.sealing import readable
from pilotage.sources.tree import Tree
from tests.support.flux import flux

FLUX = "kustomize.toolkit.fluxcd.io"
CACHE = MemoryCache()


def thing(kind, name, namespace=None, api="v1", **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def config(name="settings", namespace=None, **data):
    return thing("ConfigMap", name, namespace, data=data or {"a": "1"})


def deployment(name="web", image="nginx:1.25.0", namespace=None, **spec):
    pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": image}]}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pod, **spec}
    return thing("Deployment", name, namespace, "apps/v1", spec=spec)


def kustomization(*resources, **fields):
    return {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": [*resources],
        **fields,
    }


def component(*resources, **fields):
    return kustomization(*resources, **fields) | {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}


def ks(name, path=None, namespace="flux-system", **spec):
    """A Flux Kustomization of the bootstrapped repository."""
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    spec = {"interval": "10m", "path": path or f"./apps/{name}", "prune": True, "sourceRef": source} | spec
    return thing("Kustomization", name, namespace, f"{FLUX}/v1", spec=spec)


def source(kind, name, url, namespace="flux-system", **spec):
    return thing(kind, name, namespace, "source.toolkit.fluxcd.io/v1", spec={"interval": "1h", "url": url, **spec})


def release(name, namespace=None, **spec):
    return thing("HelmRelease", name, namespace, "helm.toolkit.fluxcd.io/v2", spec={"interval": "1h", **spec})


def tree(files):
    """A file is bytes, text, an object or a list of objects."""

    def content(given):
        text = (
            given if isinstance(given, str | bytes) else kyaml.dump_all(given if isinstance(given, list) else [given])
        )
        return text.encode() if isinstance(text, str) else text

    return Tree({path: content(given) for path, given in files.items()})


def write(folder, files):
    for path, content in tree(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def keyed(objects):
    return {str(ObjectKey.of(each)): each for each in objects}


class Imported:
    """The project of a tree. It is valid with no warning, and the tree's files are in it as they were."""

    def __init__(self, files, **choices):
        self.original = tree(files)
        self.result = import_tree(self.original, Choices(**{"name": "shop"} | choices), CACHE)
        self.tree = self.result.project_tree()
        assert all(self.tree[path] == content for path, content in self.original.items())
        self.project = load_project(self.tree)
        assert self.project.warnings == ()

    def edited(self, files):
        self.tree = self.tree.edited(files)
        self.project = load_project(self.tree)
        return self

    @property
    def instances(self):
        return {cluster.name: [each.name for each in cluster.instances] for cluster in self.result.clusters}

    def resolved(self, cluster=None, **overrides):
        return resolve_cluster(self.project, cluster or self.result.clusters[0].name, overrides)

    def spec(self, instance, cluster=None):
        return next(each for each in self.resolved(cluster).instances if each.name == instance).kustomizations[0]

    def needs(self, instance):
        return {each.instance for each in self.spec(instance).depends_on}

    def render(self, cluster=None, **overrides):
        return keyed(map(readable, render_cluster(Renderer(self.tree, CACHE), self.resolved(cluster, **overrides))))

    def said(self, file):
        return " ".join(f"{each.reason} {each.advice}" for each in self.result.omissions if each.file == file)

    @property
    def listed(self):
        return {each.file for each in self.result.omissions}


def flux_build(folder, manifest, path=None):
    """What the real flux builds for a Kustomization, with its ownership labels."""
    file = folder.parent / "kustomization-to-build.yaml"
    file.write_text(kyaml.dump(manifest))
    name, namespace = manifest["metadata"]["name"], manifest["metadata"]["namespace"]
    options = ["--path", path or manifest["spec"]["path"], "--kustomization-file", file, "--namespace", namespace]
    return kyaml.load_all(flux(folder, "build", "kustomization", name, "--dry-run", *options))


def unowned(manifest):
    metadata = dict(manifest["metadata"])
    labels = {key: value for key, value in metadata.pop("labels").items() if not key.startswith(f"{FLUX}/name")}
    return manifest | {"metadata": metadata | ({"labels": labels} if labels else {})}


def is_flux_kustomization(manifest):
    return manifest["apiVersion"].startswith(FLUX)
