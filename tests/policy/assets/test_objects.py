import base64
import json
from dataclasses import replace
from datetime import timedelta

import pytest

from pilotage.policy import Capability, PolicyError
from pilotage.policy.modes import Mode, Modes
from tests.policy.assets.modules import CREDENTIALS, guard, made, nothing, of_kind

LOGIN = json.dumps({"auths": {"registry.example": {"auth": "the-login"}}})


def everything():
    capability = guard()
    capability.when("Service").finalize(nothing)
    capability.schedule(every=timedelta(hours=1))(nothing)
    return capability


def pod_templates(objects):
    return [each["spec"]["template"] for each in of_kind(objects, "Deployment")]


def test_only_the_deployments_that_are_needed_are_made():
    watching, timed = Capability("watching"), Capability("timed")
    watching.when("Pod").watch(nothing)
    timed.schedule(cron="0 * * * *")(nothing)
    deployments = [
        {
            each["metadata"]["name"]: each["spec"]["replicas"]
            for each in of_kind(made(capability, replicas=3), "Deployment")
        }
        for capability in (guard(), watching, timed, everything())
    ]
    admission, watcher = {"policy-shop-admission": 3}, {"policy-shop-watcher": 1}
    assert deployments == [admission, watcher, watcher, admission | watcher]


def test_rights_follow_the_bindings_and_the_settings():
    rules = guard(kind="Secret")
    rules.when("Pod").watch(nothing)
    rules.when("Service").reconcile(nothing)
    rules.when("Service").finalize(nothing)
    events = {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]}
    (role,) = of_kind(made(rules, settings={"rbac": [events, events]}), "ClusterRole")
    assert role["rules"] == [
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]},
        {"apiGroups": [""], "resources": ["services"], "verbs": ["get", "list", "patch", "watch"]},
        events,
    ]
    assert not of_kind(made(guard()), "ClusterRole")


def test_secret_material_is_only_in_secrets_and_the_token_in_the_webhooks():
    objects = made(everything(), credentials=replace(CREDENTIALS, docker_config=LOGIN))
    stored = {base64.b64decode(text).decode() for each in of_kind(objects, "Secret") for text in each["data"].values()}
    assert stored == {"the-token", "the-certificate", "the-key", LOGIN}
    assert pod_templates(objects)[0]["spec"]["imagePullSecrets"] == [{"name": "policy-shop-pull"}]

    other = replace(CREDENTIALS, token="t2", key="k2", ca_key="c2", certificate="c", docker_config=LOGIN + " ")
    before, after = (
        json.dumps([each for each in listed if each["kind"] != "Secret"])
        for listed in (objects, made(everything(), credentials=other))
    )
    assert before.replace("/the-token", "/t2") == after


@pytest.mark.parametrize(
    ("change", "rolls"),
    [
        ({}, False),
        ({"modes": Modes({"guard": Mode.WARN})}, False),
        ({"credentials": replace(CREDENTIALS, certificate="new", key="new")}, False),
        ({"credentials": replace(CREDENTIALS, token="new", issued="later")}, True),
        ({"code": {"module.py": "pass  # changed\n"}}, True),
    ],
)
def test_pods_roll_only_for_what_they_read_once(change, rolls):
    assert (pod_templates(made(everything())) != pod_templates(made(everything(), **change))) == rolls


def test_modules_share_nothing_but_their_namespace():
    names = ["shop", "shop-admission", "shop-tls", "1", "a" * 62 + "b", "a" * 62 + "c"]
    objects = [each for name in names for each in made(everything(), name=name) if each["kind"] != "Namespace"]
    assert len({(each["kind"], each["metadata"]["name"]) for each in objects}) == len(objects)
    assert all(len(each["metadata"]["name"]) <= 63 for each in of_kind(objects, "Service"))
    assert not of_kind(made(create_namespace=False), "Namespace")


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"image": ""}, "Build its Dockerfile"),
        ({"image": "Acme/Pilotage"}, "lower case"),
        ({"image": "https://registry.example/pilotage"}, "Write it like"),
        ({"image": "pilotage:a tag"}, "Write it like"),
        ({"image": "pilotage@sha256:12"}, "Write it like"),
        ({"image": "me:hunter2@registry.example/pilotage"}, "no user, password"),
        ({"url": "http://policies.example"}, "must be https"),
        ({"url": "https://me:hunter2@policies.example"}, "no user"),
        ({"url": "https://policies.example/?key=hunter2"}, "query"),
        ({"url": "https://policies.example:99999"}, "Write it like"),
        ({"namespace": "My Policies"}, "my-policies"),
        ({"pull_secret": "{hunter2}"}, "given by its name"),
        ({"replicas": 0}, "at least one replica"),
        ({"port": 443}, "from 1024"),
        ({"code": {"module.py": "#" * 2**20}}, "holds 1 MiB"),
        ({"code": {"other.py": ""}}, "do not include module.py"),
        ({"code": {"module.py": "", "../up.py": ""}}, "cannot be given the file"),
        ({"code": {"module.py": "", "a/b.py": "", "a.b.py": ""}}, "cannot be given the file"),
        ({"settings": {"rbac": [{"resources": ["pods"], "verbs": ["get"]}]}}, "Rule 1 of `rbac`"),
        ({"settings": {"rbac": [{"apiGroups": [""], "resources": "pods", "verbs": ["get"]}]}}, "a list of text"),
        ({"settings": {"env": {"PILOTAGE_POLICY_TOKEN": "hunter2"}}}, "`env` cannot set"),
        ({"settings": {"ignored_labels": {"not a label": None}}}, "ignored_labels"),
        ({"settings": {"ignored_namespaces": ["team-*"]}}, "not a DNS label"),
        ({"credentials": replace(CREDENTIALS, docker_config="hunter2")}, "must be JSON"),
        ({"credentials": replace(CREDENTIALS, docker_config='{"auths": {"a": {}}}')}, "credential helper"),
    ],
)
def test_what_cannot_be_built_is_refused_with_the_remedy(given, remedy):
    with pytest.raises(PolicyError, match=remedy) as raised:
        made(**given)
    assert "hunter2" not in str(raised.value)


def test_a_plural_is_never_guessed():
    rules = Capability("rules")
    rules.when("Proxy", group="example.com").watch(nothing)
    with pytest.raises(PolicyError, match=r'when\("Proxy", group="example.com", plural="..."\)'):
        made(rules)


def test_a_module_with_nothing_to_run_is_refused():
    with pytest.raises(PolicyError, match="Give a capability a binding or a schedule"):
        made(Capability("idle"))
