"""Renders files held in memory, with no project around them."""

from pilotage import kyaml
from pilotage.project.resolved import ResolvedInstance, ResolvedKustomization, Value
from pilotage.render.renderer import MemoryCache, Renderer
from pilotage.sources.tree import Tree

_CACHE = MemoryCache()


def manifest(kind, name="a", api_version="v1", metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def deployment(name="a", containers=None, **pod):
    pod = {"containers": containers or [{"name": "app", "image": "nginx:1"}], **pod}
    return manifest("Deployment", name, "apps/v1", spec={"template": {"spec": pod}})


def crd(kind, scope="Namespaced", **spec_fields):
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": spec_fields}}}
    spec = {
        "group": "example.com",
        "scope": scope,
        "names": {"kind": kind},
        "versions": [{"name": "v1", "schema": {"openAPIV3Schema": schema}}],
    }
    return manifest("CustomResourceDefinition", f"{kind.lower()}s.example.com", "apiextensions.k8s.io/v1", spec=spec)


def tree(files):
    """Each file is bytes, text, one YAML document (a dict), or several (a tuple)."""

    def encode(content):
        if isinstance(content, dict | tuple):
            content = kyaml.dump_all(content if isinstance(content, tuple) else [content])
        return content.encode() if isinstance(content, str) else content

    return Tree({path: encode(content) for path, content in files.items()})


def kustomization(values=None, **settings):
    settings = {"name": "app", "path": "app", "namespace": "shop"} | settings
    texts = {"namespace": settings["namespace"], **(values or {})}
    values = {name: text if isinstance(text, Value) else Value(name=name, text=text) for name, text in texts.items()}
    return ResolvedKustomization(values=values, **settings)


def instance(*kustomizations, name="web", **settings):
    return ResolvedInstance(name=name, template="web", kustomizations=kustomizations or (kustomization(),), **settings)


def renderer(files):
    return Renderer(tree(files), _CACHE)


def render(files, values=None, **settings):
    """Return the manifests that the folder `app` gives."""
    rendered = renderer(files).render(instance(kustomization(values, **settings)))
    return [obj.manifest for obj in rendered.kustomizations[0].objects]


def render_one(content, values=None, **settings):
    [only] = render({"app/a.yaml": content}, values, **settings)
    return only
