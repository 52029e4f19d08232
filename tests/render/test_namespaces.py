import pytest

from pilotage.objects import ObjectKey
from pilotage.project.resolved import KustomizationRef, ResolvedCluster
from pilotage.render.cluster import render_cluster
from pilotage.render.namespaces import implied_namespaces
from pilotage.render.result import RenderError
from tests.render.rendering import crd, instance, kustomization, manifest, render, renderer

RBAC = "rbac.authorization.k8s.io/v1"


def places(objects):
    return sorted(str(ObjectKey.of(obj)) for obj in objects)


def cluster(files, *instances):
    return render_cluster(renderer(files), ResolvedCluster(name="staging", instances=instances))


MIXED = {
    "app/a.yaml": (
        manifest("ConfigMap"),
        manifest("ServiceAccount", metadata={"namespace": "own"}),
        manifest(
            "ClusterRoleBinding", "a", RBAC, subjects=[{"kind": "ServiceAccount", "name": "a", "namespace": "own"}]
        ),
    )
}


def test_an_object_keeps_the_namespace_that_it_names():
    assert places(render(MIXED)) == ["ClusterRoleBinding a", "ConfigMap shop/a", "ServiceAccount own/a"]


def test_force_moves_every_object_and_the_references_to_it():
    objects = render(MIXED, force_namespace=True)
    assert places(objects) == ["ClusterRoleBinding a", "ConfigMap shop/a", "ServiceAccount shop/a"]
    assert objects[1]["subjects"][0]["namespace"] == "shop"


def test_a_cluster_wide_binding_finds_a_service_account_that_names_no_namespace():
    subjects = [{"kind": "ServiceAccount", "name": "a"}, {"kind": "Group", "name": "b"}]
    [binding] = render({"app/a.yaml": manifest("ClusterRoleBinding", "a", RBAC, subjects=subjects)})
    assert [subject.get("namespace") for subject in binding["subjects"]] == ["shop", None]


def test_a_crd_anywhere_on_the_cluster_gives_its_kind_a_scope_and_types():
    files = {
        "crds/a.yaml": crd("Issuer", "Cluster", version={"type": "string"}),
        "app/kustomization.yaml": {"namespace": "stamped", "resources": ["a.yaml"]},
        "app/a.yaml": manifest("Issuer", api_version="example.com/v1", spec={"version": "${v:=2}"}),
    }
    assert places(render(files)) == ["Issuer stamped/a"]
    crds = kustomization(name="crds", path="crds")
    for instances in ([instance(crds, kustomization())], [instance(crds, name="crds"), instance()]):
        assert cluster(files, *instances)[-1] == manifest("Issuer", "a", "example.com/v1", spec={"version": "2"})


def test_a_namespace_is_implied_unless_it_is_declared_or_kubernetes_own():
    files = {"app/a.yaml": "", "declares/a.yaml": manifest("Namespace", "declared")}
    instances = [
        instance(kustomization(), name="one"),
        instance(kustomization(), name="two"),
        instance(kustomization(namespace="declared")),
        instance(kustomization(path="declares", namespace="default")),
        instance(kustomization(namespace="kube-system")),
        instance(kustomization(namespace="theirs", create_namespace=False)),
        instance(kustomization(namespace="off", enabled=False)),
        instance(kustomization(namespace="off"), enabled=False),
    ]
    assert implied_namespaces(map(renderer(files).render, instances)) == {
        "shop": [KustomizationRef(instance=name, kustomization="app") for name in ("one", "two")]
    }


def test_two_instances_may_not_give_one_object():
    files = {"app/a.yaml": manifest("ConfigMap")}
    apart = cluster(files, instance(name="one"), instance(kustomization(namespace="other"), name="two"))
    assert places(apart) == ["ConfigMap other/a", "ConfigMap shop/a", "Namespace other", "Namespace shop"]
    with pytest.raises(RenderError, match="one/app and two/app both give ConfigMap shop/a"):
        cluster(files, instance(name="one"), instance(name="two"))


def test_values_may_not_make_two_objects_one():
    with pytest.raises(RenderError, match="web/app gives ConfigMap shop/a twice"):
        render({"app/a.yaml": (manifest("ConfigMap"), manifest("ConfigMap", "${v}"))}, {"v": "a"})
