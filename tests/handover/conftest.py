import pytest

from tests.handover.playing import Flux
from tests.support.flux import install_definitions


@pytest.fixture
def flux(watched, lab, kube):
    """Flux's CRDs, and a player of its controller. A hand-over lists every namespace, so each test tidies up."""
    install_definitions(lab)
    kube.discovery.refresh()
    watched.make_namespace()
    yield Flux(kube, watched.namespace)
    resource = kube.discovery.find("kustomize.toolkit.fluxcd.io/v1", "Kustomization")
    kube.request("DELETE", resource.collection_path(watched.namespace))
