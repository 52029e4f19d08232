import json


def deploy(lab, namespace, annotations=None):
    labels = {"app": "web"}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "namespace": namespace},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels, "annotations": annotations},
                "spec": {"containers": [{"name": "web", "image": "nginx"}]},
            },
        },
    }
    lab.kubectl("create", "namespace", namespace)
    lab.kubectl("create", "-f", "-", stdin=json.dumps(deployment))


def test_a_deployment_rolls_out(lab, namespace):
    deploy(lab, namespace)

    assert "successfully rolled out" in lab.kubectl("-n", namespace, "rollout", "status", "deployment/web")


def test_an_annotated_pod_crashes(lab, namespace):
    deploy(lab, namespace, {"kube-lab/state": "crash"})
    lab.kubectl("-n", namespace, "wait", "deployment/web", "--for=jsonpath={.status.replicas}=2")
    lab.kubectl("-n", namespace, "wait", "pods", "--all", "--for=jsonpath={.status.phase}=Running")

    reasons = lab.kubectl("-n", namespace, "get", "pods", "-o", "jsonpath={..waiting.reason}")

    assert reasons == "CrashLoopBackOff CrashLoopBackOff"


def test_the_second_context_is_an_ordinary_user(lab):
    answer = json.loads(lab.kubectl("--context=user", "auth", "whoami", "-o", "json"))

    assert answer["status"]["userInfo"]["groups"] == ["system:authenticated"]
