import pytest

from pilotage.kube import transport
from pilotage.kube.discovery import CRDS, Resource
from pilotage.kube.errors import KubeError
from pilotage.kube.health import assess
from tests.support.access import CONFIG_MAPS, certificate_user, connect, edited, eventually, manifest, put, reread

SPEC = {"type": "object", "properties": {"size": {"type": "string"}}}


def define(kube, group, kind, version):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": SPEC}}}
    spec = {
        "group": group,
        "scope": "Cluster",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    definition = put(kube, manifest(CRDS.api_version, CRDS.kind, "", f"{plural}.{group}", spec=spec))
    eventually(lambda: assess(reread(kube, definition)).state == "healthy")
    return eventually(lambda: kube.discovery.refresh() or kube.discovery.preferred(group, kind))


def test_a_kind_is_found_and_not_its_subresources(kube):
    assert kube.discovery.find("apps/v1", "Deployment") == Resource("apps/v1", "Deployment", "deployments", True)
    assert kube.discovery.preferred("", "Namespace") == Resource("v1", "Namespace", "namespaces", False)
    assert kube.discovery.preferred("autoscaling", "HorizontalPodAutoscaler").api_version == "autoscaling/v2"
    assert kube.discovery.find("apps/v1", "Scale") is None


def test_what_the_server_does_not_serve_is_absent(kube):
    assert kube.discovery.find("extensions/v1beta1", "Ingress") is None
    assert kube.discovery.preferred("nothing.test", "Widget") is None
    assert kube.get(Resource("nothing.test/v1", "Widget", "widgets", False), "", "a") is None


def test_only_the_group_in_question_is_read_and_only_once(proxy, proxied):
    assert set(proxied.map(lambda _: proxied.discovery.find("v1", "ConfigMap"), range(100))) == {CONFIG_MAPS}
    assert [request.path for request in proxy.requests] == ["/api/v1"]


def test_a_group_that_is_down_is_not_taken_for_absent(proxy, proxied, monkeypatch):
    monkeypatch.setattr(transport, "sleep", lambda _: None)
    proxy.fail(503, path="/apis/batch", times=None)
    assert proxied.discovery.find("v1", "ConfigMap") == CONFIG_MAPS
    with pytest.raises(KubeError, match="/apis/batch/v1 is down"):
        proxied.discovery.find("batch/v1", "Job")
    with pytest.raises(KubeError, match="/apis/batch is down"):
        proxied.discovery.preferred("batch", "Job")
    proxy.reset()
    assert proxied.discovery.find("batch/v1", "Job").plural == "jobs"


def test_new_kinds_are_found_after_a_refresh_in_whichever_version_has_them(kube, namespace):
    group = f"{namespace}.test"
    assert kube.discovery.preferred(group, "Widget") is None
    assert define(kube, group, "Widget", "v1") == Resource(f"{group}/v1", "Widget", "widgets", False)
    assert define(kube, group, "Gadget", "v1alpha1").api_version == f"{group}/v1alpha1"


def test_a_custom_kinds_schema_is_read_with_or_without_the_right_to_its_crd(lab, kube, namespace):
    widgets = define(kube, f"{namespace}.test", "Widget", "v1")
    ingresses = kube.discovery.find("networking.k8s.io/v1", "Ingress")
    with connect(edited(lab.kubeconfig, user=certificate_user(lab, "viewer"))) as viewer:
        for discovery in (kube.discovery, viewer.discovery):
            schema = eventually(lambda discovery=discovery: discovery.refresh() or discovery.schema(widgets))
            assert schema["properties"]["spec"] == SPEC
            assert discovery.schema(ingresses) is None
            assert discovery.schema(CONFIG_MAPS) is None
