from tests.project.builders import document, load, node
from tests.project.every_field import EVERY_FIELD


def test_a_node_beats_its_profile_key_by_key():
    profile = """
        labels: {gpu: true, disk: hdd}
        annotations: {team: ml}
        taints: [{key: gpu, value: a, effect: NoSchedule}, {key: gpu, effect: NoExecute}]
    """
    own = "role: controller\naddress: n1\nprofile: gpu\nlabels: {disk: ssd}\n"
    own += "taints: [{key: gpu, value: b, effect: NoSchedule}]"
    (merged,) = load({"profiles/a.yml": document("NodeProfile", "gpu", profile)}, node("n1", own)).cluster("prod").nodes
    assert merged.labels == {"gpu": "true", "disk": "ssd"}
    assert merged.annotations == {"team": "ml"}
    assert [(taint.value, taint.effect) for taint in merged.taints] == [("b", "NoSchedule"), (None, "NoExecute")]


def test_defaults_come_from_the_list_and_then_the_cluster():
    nodes = load(EVERY_FIELD).cluster("prod").nodes
    assert [(each.name, each.ssh.user, each.ssh.port, each.label_prefix) for each in nodes] == [
        ("n1", "admin", 2222, "shop.example"),
        ("n2", "root", 22, "list.example"),
    ]


def test_a_node_list_beside_the_cluster_is_found():
    listed = {"clusters/prod/nodes.yaml": EVERY_FIELD["clusters/prod/more.yaml"]}
    nodes = load(listed, node("n1", "{role: controller, address: n1}")).cluster("prod").nodes
    assert [(each.name, each.label_prefix) for each in nodes] == [("n1", "kustodian.io"), ("n2", "list.example")]
