"""Flux's own example repository: imported, and then handed over in the order that the list gives."""

import shutil

import pytest

from pilotage import kyaml
from pilotage.objects import ObjectKey
from tests.handover.playing import FLUX, MANAGER, entry_of, kustomization
from tests.importing import test_corpus as imported
from tests.importing.trees import contents, flux_build, is_flux_kustomization
from tests.support.access import connect
from tests.support.plans import Site

pytestmark = [pytest.mark.corpus, pytest.mark.slow]

project, flux_cluster = imported.project, imported.flux_cluster

LIST = "clusters/production/flux-kustomizations/"
READY = {
    "type": "Ready",
    "status": "True",
    "reason": "Played",
    "message": "",
    "lastTransitionTime": "2030-01-01T00:00:00Z",
}


def play(lab, kube, repository):
    """Apply what the real flux builds, and report what Flux's controllers would."""
    root = kustomization("flux-system", "flux-system", path="./clusters/production")  # As `flux bootstrap` makes it.
    built = {"flux-system": flux_build(repository, root)}
    for child in filter(is_flux_kustomization, built["flux-system"]):
        path = f"{child['spec']['sourceRef']['name']}/{child['spec']['path']}"
        built[child["metadata"]["name"]] = flux_build(repository, child, path)
    built["flux-system"].append(root)
    objects = sorted((each for own in built.values() for each in own), key=lambda each: each["kind"] != "Namespace")
    lab.kubectl("apply", "--server-side", f"--field-manager={MANAGER}", "-f", "-", stdin=kyaml.dump_all(objects))
    for each in objects:
        key, resource = ObjectKey.of(each), kube.discovery.find(each["apiVersion"], each["kind"])
        status = {"conditions": [READY]} | ({"observedGeneration": 1} if "toolkit" in key.group else {})
        if key.group == FLUX:
            status["inventory"] = {"entries": [entry_of(own) for own in built[key.name]]}
        if key.group.endswith("fluxcd.io"):
            path = f"{resource.path(key.namespace, key.name)}/status"
            kube.request("PATCH", path, body={"status": status}, content_type="application/merge-patch+json")
    return [each for each in objects if not is_flux_kustomization(each)]


def test_each_kustomization_is_handed_over_unchanged(
    corpus, project, flux_cluster, tmp_path, transactional_db, broker, worker, api, admin, upload
):
    with connect(flux_cluster.kubeconfig) as kube:
        objects = play(flux_cluster, kube, shutil.copytree(corpus / "flux-repository", tmp_path / "repository"))

        def running():
            keys = [(kube.discovery.find(each["apiVersion"], each["kind"]), ObjectKey.of(each)) for each in objects]
            found = [kube.get(resource, key.namespace, key.name) for resource, key in keys]
            return [(each["metadata"]["uid"], each["metadata"].get("generation"), each.get("spec")) for each in found]

        site, before = Site(api(admin), upload, flux_cluster, kube, ""), running()
        upload(contents(project))
        assert site.client.put("clusters/production/credentials/", {"kubeconfig": site.kubeconfig}).status_code == 200
        order = [each["name"] for each in site.listed(LIST)]
        assert order == ["apps", "infra-configs", "infra-controllers", "flux-system"]

        for name in order:
            plan = site.plan(f"{LIST}flux-system/{name}/hand-over/").apply()
            taken = {each["confirmation"] for each in plan.changes if each["kind"] != "Kustomization"}
            assert taken == {f"Take objects over from the Flux Kustomization flux-system/{name}, unchanged"}

        assert ({each["state"] for each in site.listed(LIST)}, running()) == ({"handed_over"}, before)
        assert site.plan(cluster="production", full=True)["status"] == "empty"
