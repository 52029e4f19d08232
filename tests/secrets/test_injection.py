import copy

import pytest

from pilotage.objects import pod_spec
from tests.secrets.managers import MARKER, data, filled, refusal, workload

VARIABLE = {"name": "A", "valueFrom": {"secretKeyRef": {"name": "app", "key": "A"}}}


def manager():
    return filled(values={"A": MARKER, "B": MARKER})


def injected(manager, *manifests):
    manifests = manifests or [workload()]
    manager.inject_into(manifests)
    assert MARKER.decode() not in str(manifests)
    return manifests[0]["spec"]["template"]


def first(template):
    return template["spec"]["containers"][0]


def test_env_follows_the_templates_own_variables():
    own = {"name": "MODE", "value": "fast"}
    template = injected(manager().inject("A").inject("A", options={"name": "ALIAS"}), workload(env=[own]))
    assert first(template)["env"] == [own, VARIABLE, VARIABLE | {"name": "ALIAS"}]


def test_env_needs_a_key_if_the_secret_gives_several():
    login = {"db": {"username": b"u", "password": MARKER}}
    assert "one of username, password" in refusal(injected, filled("basic-auth", login).inject("db", "env"))
    assert "no usual strategy" in refusal(injected, filled("basic-auth", login).inject("db"))
    (variable,) = first(injected(filled("basic-auth", login).inject("db", "env", options={"key": "password"})))["env"]
    assert (variable["name"], variable["valueFrom"]["secretKeyRef"]["key"]) == ("db", "password")


def test_a_key_that_a_map_turns_out_to_lack_fails_the_secret_and_not_the_pod():
    values = {"db": {"password": MARKER}}
    assert list(data(filled(values=values).inject("db", options={"key": "password"}))) == ["password"]
    assert "is given its key `db`" in refusal(filled(values=values).inject("db").prepare)


def test_env_from():
    template = injected(manager().inject(strategy="envFrom", options={"prefix": "DB_"}))
    assert first(template)["envFrom"] == [{"prefix": "DB_", "secretRef": {"name": "app"}}]


def test_a_volume_has_only_the_secret_that_is_named_and_is_shared_by_containers():
    own = {"mount_path": "/etc/a/", "mode": "0400"}
    mapped = manager().inject("A", "volume", options=own).inject("A", "volume", options=own, container="proxy")
    template = injected(mapped.inject(strategy="volume", options={"mount_path": "/etc/all"}))
    one, whole = template["spec"]["volumes"]
    assert one["secret"] == {"secretName": "app", "items": [{"key": "A", "path": "A"}], "defaultMode": 0o400}
    assert whole["secret"] == {"secretName": "app"}
    assert first(template)["volumeMounts"] == [
        {"name": one["name"], "mountPath": "/etc/a", "readOnly": True},
        {"name": whole["name"], "mountPath": "/etc/all", "readOnly": True},
    ]


def test_an_annotation_names_the_secret():
    metadata = injected(manager().inject("A", "annotation"))["metadata"]
    assert metadata == {"labels": {"app": "web"}, "annotations": {"pilotage.dev/secret": "app"}}


def test_two_registries_of_one_secret_are_one_pull_secret():
    template = injected(filled("docker", {"hub": b"", "quay": b""}).inject("hub").inject("quay"))
    assert template["spec"]["imagePullSecrets"] == [{"name": "app"}]


@pytest.mark.parametrize(("container", "name"), [("", "app"), (1, "proxy"), ("proxy", "proxy"), ("setup", "setup")])
def test_a_container_is_chosen_by_name_or_index(container, name):
    pod = injected(manager().inject("A", container=container))["spec"]
    assert [each["name"] for each in pod["containers"] + pod["initContainers"] if "env" in each] == [name]


@pytest.mark.parametrize(
    ("target", "index"), [({}, 0), ({"workload": "db"}, 1), ({"kind": "cronjob"}, 2), ({"kind": "Rollout"}, 3)]
)
def test_only_the_chosen_workload_changes(target, index):
    manifests = [workload(), workload("StatefulSet", "db"), workload("CronJob"), workload("Rollout", "db")]
    before = copy.deepcopy(manifests)
    manager().inject("A", **target).inject("B", instance="another").inject_into(manifests)
    assert [at for at, each in enumerate(manifests) if each != before[at]] == [index]
    assert "'B'" not in str(manifests)


def test_a_custom_resource_is_found_by_its_name_alone():
    others = workload(), workload(name="ro", namespace="other")
    template = injected(manager().inject("A", workload="ro"), workload("Rollout", "ro"), *others)
    assert first(template)["env"] == [VARIABLE]


def test_a_list_that_containers_share_through_an_anchor_is_not_changed_for_both():
    deployment = workload(env=[{"name": "MODE"}])
    app, proxy = pod_spec(deployment)["containers"]
    proxy["env"] = app["env"]
    injected(manager().inject("A"), deployment)
    assert proxy["env"] == [{"name": "MODE"}]


def test_the_same_injection_is_applied_once():
    mapped, deployment = manager().inject("A").inject("A").inject("A", container="app"), workload()
    injected(mapped, deployment)
    assert first(injected(mapped, deployment))["env"] == [VARIABLE]


@pytest.mark.parametrize(
    ("target", "manifests", "cause"),
    [
        ({"workload": "api"}, [workload()], "There is no workload `api`. Name one of: Deployment default/web."),
        ({}, [workload("Job")], "There is no Deployment. Name one of: Job default/web."),
        ({}, [workload(), workload(name="api")], "more than one Deployment: Deployment default/web, Deployment"),
        ({"workload": "web"}, [workload(), workload("Job")], "more than one workload `web`"),
        ({"workload": "web"}, [workload("Rollout"), workload("CloneSet")], "Give the kind and the name of one."),
        ({}, [workload(namespace="shop")], "namespace `default`, out of the reach of Deployment shop/web"),
        ({"container": 2}, [workload()], "no container `2`. Choose one of: app, proxy, setup."),
        ({}, [workload(env=[{"name": "A", "value": MARKER.decode()}])], "variable `A` is already set by the template"),
        ({}, [workload(env={"A": "b"})], "is not a list"),
        (
            {"strategy": "volume", "options": {"mount_path": "/data"}},
            [workload(volumeMounts=[{"name": "data", "mountPath": "/data/"}])],
            "mount path /data is already set by the template",
        ),
    ],
)
def test_what_does_not_fit_is_explained(target, manifests, cause):
    assert cause in refusal(manager().inject("A", **target).inject_into, manifests)


@pytest.mark.parametrize(
    ("strategy", "one", "other"),
    [
        ("env", {"name": "X"}, {"name": "X"}),
        ("envFrom", {"prefix": "X"}, {}),
        ("volume", {"mount_path": "/x"}, {"mount_path": "/x/"}),
    ],
)
def test_two_injections_that_disagree_are_both_named(strategy, one, other):
    message = refusal(injected, manager().inject("A", strategy, options=one).inject("B", strategy, options=other))
    assert message.startswith(f"The {strategy} injection of `B`")
    assert f"already set by the {strategy} injection of `A`" in message
