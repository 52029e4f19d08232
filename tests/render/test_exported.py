import json

from pilotage import kyaml
from pilotage.render.kinds import Kinds
from tests.render.rendering import manifest, render


def test_what_kubectl_prints_can_be_applied_elsewhere(lab, namespace):
    copy = f"{namespace}-copy"
    for name in (namespace, copy):
        lab.kubectl("create", "namespace", name)
    lab.kubectl("-n", namespace, "apply", "-f", "-", stdin=kyaml.dump(manifest("Secret", stringData={"a": "b"})))
    lab.kubectl("-n", namespace, "create", "deployment", "web", "--image=nginx")
    lab.kubectl("-n", namespace, "create", "job", "once", "--image=nginx")
    lab.kubectl("-n", namespace, "create", "service", "clusterip", "web", "--tcp=80")
    printed = lab.kubectl("-n", namespace, "get", "secret,deploy,job,service", "-o", "yaml", "--show-managed-fields")

    objects = render({"app/a.yaml": printed}, namespace=copy, force_namespace=True)

    for obj in objects:
        assert set(obj["metadata"]) <= {"name", "namespace", "labels"}
        assert "status" not in obj
    created = lab.kubectl("apply", "--server-side", "-f", "-", "-o", "name", stdin=kyaml.dump_all(objects))
    assert sorted(created.split()) == ["deployment.apps/web", "job.batch/once", "secret/a", "service/web"]


def test_built_in_kinds_have_the_scope_that_the_server_gives_them(lab):
    kinds = Kinds([])
    for resource in json.loads(lab.kubectl("api-resources", "--verbs=create", "-o", "json"))["resources"]:
        group = resource.get("group", "")
        if "." not in group or group.endswith(".k8s.io"):
            obj = manifest(resource["kind"], api_version=f"{group}/v1".lstrip("/"))
            assert kinds.is_cluster_scoped(obj) is not resource["namespaced"], resource["kind"]
