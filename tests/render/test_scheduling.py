import pytest

from pilotage.objects import pod_spec
from pilotage.project.schema.scheduling import Scheduling
from tests.render.rendering import deployment, manifest, render, render_one

RESOURCES = {"limits": {"memory": "1Gi"}}


def scheduled(obj, values=None, **scheduling):
    return pod_spec(render_one(obj, values, scheduling=Scheduling.model_validate(scheduling)))


def test_it_merges_maps_and_replaces_tolerations():
    selector = {"match_labels": {"snake_key": "a"}}
    term = {"match_expressions": [{"key": "disk", "operator": "In", "values": ["ssd"]}]}
    pod = scheduled(
        deployment(
            nodeSelector={"os": "linux", "arch": "amd64"},
            tolerations=[{"key": "old"}],
            affinity={"podAffinity": {"kept": []}},
            topologySpreadConstraints=[{"topologyKey": "zone", "labelSelector": {}}, {"topologyKey": "host"}],
        ),
        {"arch": "arm64"},
        node_selector={"arch": "${arch}"},
        priority_class="high",
        tolerations=[{"key": "new", "toleration_seconds": 0}],
        topology_spread=[{"max_skew": 1, "topology_key": "zone", "when_unsatisfiable": "DoNotSchedule"}],
        affinity={
            "node": {"required": [term]},
            "pod_anti": {
                "preferred": [{"weight": 5, "pod_affinity_term": {"topology_key": "host", "label_selector": selector}}]
            },
        },
    )
    assert pod == {
        "containers": [{"name": "app", "image": "nginx:1"}],
        "nodeSelector": {"os": "linux", "arch": "arm64"},
        "priorityClassName": "high",
        "tolerations": [{"key": "new", "tolerationSeconds": 0}],
        "topologySpreadConstraints": [
            {"topologyKey": "zone", "labelSelector": {}, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"},
            {"topologyKey": "host"},
        ],
        "affinity": {
            "podAffinity": {"kept": []},
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {
                    "nodeSelectorTerms": [{"matchExpressions": term["match_expressions"]}]
                }
            },
            "podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [
                    {
                        "weight": 5,
                        "podAffinityTerm": {
                            "topologyKey": "host",
                            "labelSelector": {"matchLabels": {"snake_key": "a"}},
                        },
                    }
                ]
            },
        },
    }


@pytest.mark.parametrize(("names", "chosen"), [(["proxy", "main"], "main"), (["web", "proxy"], "web")])
def test_resources_go_to_main_else_the_first_container(names, chosen):
    pod = scheduled(deployment(containers=[{"name": name} for name in names]), resources=RESOURCES)
    assert pod["containers"] == [
        {"name": name} | ({"resources": RESOURCES} if name == chosen else {}) for name in names
    ]


def test_a_named_container_wins_and_none_is_added():
    pod = scheduled(
        deployment(containers=[{"name": "web", "resources": {"limits": {"cpu": "1"}}}]),
        resources={"limits": {"memory": "2Gi"}},
        containers={"web": {"resources": RESOURCES}, "absent": {"resources": RESOURCES}},
    )
    assert pod["containers"] == [{"name": "web", "resources": {"limits": {"cpu": "1", "memory": "1Gi"}}}]


def test_it_reaches_each_workload_and_then_the_named_ones():
    template = deployment()["spec"]
    objects = (
        deployment("a"),
        deployment("b"),
        manifest("StatefulSet", "a", "apps/v1", spec=template),
        manifest("DaemonSet", "b", "apps/v1", spec=template),
        manifest("Job", "c", "batch/v1", spec=template),
        manifest("CronJob", "c", "batch/v1", spec={"jobTemplate": {"spec": template}}),
        manifest("Pod", "a", spec=pod_spec(deployment())),
    )
    workloads = {"a": {"kind": "StatefulSet", "priority_class": "a"}, "b": {"priority_class": "b"}}
    scheduling = Scheduling.model_validate({"priority_class": "all", "workloads": workloads})
    result = render({"app/a.yaml": objects}, scheduling=scheduling)
    assert {f"{obj['kind']} {obj['metadata']['name']}": pod_spec(obj).get("priorityClassName") for obj in result} == {
        "Deployment a": "all",
        "Deployment b": "b",
        "StatefulSet a": "a",
        "DaemonSet b": "b",
        "Job c": "all",
        "CronJob c": "all",
        "Pod a": None,
    }


def test_disabled_scheduling_changes_nothing():
    assert scheduled(deployment(), disabled=True, priority_class="high") == pod_spec(deployment())
