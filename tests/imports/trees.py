"""Trees that people bring."""

from pilotage.sources.archive import write_archive
from tests.render.rendering import deployment, manifest, tree

PASSWORD = "planted-in-a-manifest"


def web(image="web"):
    """A test that follows the image gives one from its own registry."""
    return deployment("web", [{"name": "web", "image": f"{image}:1.2.0"}])


WEB = web()
PLAIN = {"web.yaml": WEB, "secret.yaml": manifest("Secret", "web", stringData={"password": PASSWORD})}
OVERLAYS = {
    "base/kustomization.yaml": {"resources": ["web.yaml"]},
    "base/web.yaml": WEB,
    "overlays/staging/kustomization.yaml": {"resources": ["../../base"], "namespace": "shop"},
    "overlays/production/kustomization.yaml": {"resources": ["../../base"], "namespace": "shop"},
    "stray.yaml": manifest("ConfigMap", "stray"),
}


def flux_kustomization(name, path, **spec):
    spec = {"path": path, "prune": True, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, **spec}
    version = "kustomize.toolkit.fluxcd.io/v1"
    return manifest("Kustomization", name, version, {"namespace": "flux-system"}, spec={"interval": "10m", **spec})


FLUX = {
    "clusters/edge/sync.yaml": (
        flux_kustomization("settings", "./settings"),
        flux_kustomization("apps", "./apps", dependsOn=[{"name": "settings"}], targetNamespace="default"),
    ),
    "settings/map.yaml": manifest("ConfigMap", "settings", metadata={"namespace": "default"}),
    "apps/web.yaml": WEB,
    "old/stray.yaml": manifest("ConfigMap", "stray"),
}


def contents(files):
    return dict(tree(files))


def archive_of(files, top="shop-main"):
    return write_archive(tree(files), top)
