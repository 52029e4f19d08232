"""What an installed rule lets through, and that `evaluate` says the same."""

from datetime import UTC, datetime

import pytest

from pilotage.policy.kinds import PolicyError
from pilotage.policy.modes import Mode, Waiver
from pilotage.policy.rules import evaluate, native
from tests.policy.rules.builders import API_VERSIONS, SIGNED, config_map, containers, rule, workload
from tests.support.access import eventually

TAGS = "pack: no-latest-tag\nmatch: {namespaces: [HERE]}"
NOT_PINNED = "The image is not pinned in container c0 (nginx). Give it a digest, or a tag other than latest."
LATER = datetime(2100, 1, 1, tzinfo=UTC)


def test_an_exception_covers_one_object_and_its_offspring(api_server):
    here, tags = api_server.namespace, api_server.rule(TAGS)
    waivers = [
        Waiver(tags.name, "Deployment", here, "web", LATER),
        Waiver(tags.name, "CronJob", here, "nightly", LATER),
        Waiver(tags.name, "Pod", here, "one", LATER),
        Waiver(tags.name, "Pod", "elsewhere", "webs", LATER),
        Waiver(tags.name, "Pod", here, "\"']]) || true || ([[\\\n😀", LATER),
    ]
    api_server.install([tags], Mode.ENFORCE, [*waivers, Waiver("another", "Pod", here, "webs", LATER)])
    for kind in API_VERSIONS:
        for name in ("web", "web-1", "webs", "nightly", "nightly-1", "one", "one-1"):
            is_covered = any(each.covers(kind, here, name) for each in waivers)
            denial = api_server.send("POST", workload(kind, containers("nginx"), name, here)).denial
            assert denial == (None if is_covered else NOT_PINNED), (kind, name)
    generated = workload("Pod", containers("nginx"), "", here)
    generated["metadata"]["generateName"] = "web-5d4f-"
    assert api_server.send("POST", generated).denial is None


def test_objects_that_already_break_a_rule_can_be_wound_down(api_server):
    here, tags = api_server.namespace, api_server.rule(TAGS)
    never = api_server.rule(
        "match: {kinds: [ConfigMap], namespaces: [HERE], labels: {a: b}}\nvalidations: [expression: 'false']", "never"
    )
    held = api_server.create(config_map(namespace=here, labels={"a": "b"}, finalizers=["a.example/1", "a.example/2"]))
    replicas = api_server.create(workload("ReplicaSet", containers("nginx"), namespace=here))
    pod = api_server.create(workload("Pod", containers("nginx:1"), "alone", here))
    api_server.install([tags, never], Mode.ENFORCE)

    def results(checked, old, patch, subresource=""):
        """Ours and the server's."""
        headers = {"Content-Type": "application/merge-patch+json"}
        response = api_server.client.patch(
            f"{api_server.path(old)}{subresource}?dryRun=All", json=patch, headers=headers
        )
        assert response.is_success or "denied request" in response.text
        return evaluate([checked], merged(old, patch), old=old)[0].result, response.is_success

    fewer = {"finalizers": ["a.example/2"]}
    assert results(never, held, {"metadata": fewer}) == ("skip", True)
    assert results(never, held, {"metadata": {"finalizers": None}}) == ("skip", True)
    assert results(never, held, {"metadata": {"finalizers": ["a.example/3"]}}) == ("fail", False)
    assert results(never, held, {"metadata": fewer, "data": {"key": "other"}}) == ("fail", False)
    assert results(never, held, {"metadata": fewer, "data": None}) == ("fail", False)
    assert results(never, held, {"metadata": fewer | {"annotations": {"a": "b"}}}) == ("fail", False)
    assert results(tags, replicas, {"spec": {"replicas": 1}}) == ("skip", True)
    assert results(tags, replicas, {"spec": {"template": {"spec": containers("redis")}}}) == ("fail", False)
    debugger = {"spec": {"ephemeralContainers": [{"name": "debug", "image": "busybox"}]}}
    assert results(tags, pod, debugger, "/ephemeralcontainers") == ("fail", False)

    assert api_server.client.delete(api_server.path(held)).is_success
    terminating = api_server.client.get(api_server.path(held)).json()
    assert api_server.send("PUT", merged(terminating, {"metadata": {"finalizers": []}}), dry_run=False).code == 200
    assert api_server.client.get(api_server.path(held)).status_code == 404


def merged(value, patch):
    if not isinstance(patch, dict):
        return patch
    return (value or {}) | {key: merged((value or {}).get(key), item) for key, item in patch.items()}


def test_kinds_namespaces_and_old_objects_are_matched_alike(api_server):
    here, group = api_server.namespace, f"{api_server.namespace}.example"
    for kind, scope in (("Widget", "Namespaced"), ("Gadget", "Namespaced"), ("Planet", "Cluster")):
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {"group": group, "scope": scope, "names": {"kind": kind, "plural": f"{kind.lower()}s"}}
        spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
        head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
        api_server.create(head | {"metadata": {"name": f"{kind.lower()}s.{group}"}, "spec": spec})
    custom = api_server.rule(
        f"match: {{kinds: [Widget.{group}, Planet.{group}, Namespace], namespaces: [HERE, HERE-new]}}\n"
        "validations: [{expression: object.spec.ready, message_expression: object.spec.why}]"
    )
    fixed = api_server.rule(
        "match: {kinds: [Pod], namespaces: [HERE]}\nvalidations:\n"
        "- expression: oldObject == null || object.spec.containers[0].image == oldObject.spec.containers[0].image",
        "fixed",
    )
    old = api_server.create(workload("CronJob", containers("a:1"), namespace=here))
    api_server.install([custom, fixed], Mode.ENFORCE)

    def instance(kind, ready, **metadata):
        spec = {"ready": ready, "why": "Not yet."}
        return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"name": "a", **metadata}, "spec": spec}

    for manifest, expected in (
        (instance("Widget", True, namespace=here), "pass"),
        (instance("Widget", False, namespace=here), "fail"),
        (instance("Widget", "yes", namespace=here), "error"),
        (instance("Widget", False, namespace="default"), "skip"),
        (instance("Gadget", False, namespace=here), "skip"),
        (instance("Planet", False), "skip"),
        ({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": f"{here}-new"}}, "error"),
        ({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": f"{here}-other"}}, "skip"),
    ):
        answer = eventually(lambda manifest=manifest: api_server.send("POST", manifest), lambda got: got.code != 404)
        assert evaluate([custom], manifest)[0].result == expected
        assert (answer.denial is None) == (expected in ("pass", "skip")), manifest
        assert (answer.denial == "Not yet.") == (expected == "fail")
    for image, expected in (("a:1", "pass"), ("a:2", "fail")):
        new = workload("CronJob", containers(image), namespace=here)
        assert evaluate([fixed], new, old=old)[0].result == expected
        assert (api_server.send("PUT", new).denial is None) == (expected == "pass")


@pytest.mark.parametrize(("mode", "action"), [(Mode.ENFORCE, "Deny"), (Mode.WARN, "Warn"), (Mode.AUDIT, "Audit")])
def test_the_mode_is_the_bindings_action(mode, action):
    policy, binding = native(rule("pack: no-latest-tag\nmatch: {exclude_namespaces: [lab]}", "tags"), mode, [])
    assert policy["metadata"]["name"] == binding["metadata"]["name"] == "pilotage-tags"
    assert binding["spec"] == {"policyName": "pilotage-tags", "validationActions": [action]}
    assert policy["spec"]["failurePolicy"] == "Fail"
    [left_out] = policy["spec"]["matchConstraints"]["namespaceSelector"]["matchExpressions"]
    assert (left_out["operator"], left_out["values"]) == ("NotIn", ["lab"])


def test_a_rule_that_is_off_installs_nothing():
    assert native(rule("pack: no-latest-tag"), Mode.OFF, []) == []


@pytest.mark.parametrize(
    ("text", "name", "cause"), [(SIGNED, "a", "signatures"), ("pack: no-latest-tag", "A b", "DNS label")]
)
def test_what_cannot_be_installed_is_refused(text, name, cause):
    with pytest.raises(PolicyError, match=cause):
        native(rule(text, name), Mode.ENFORCE, [])
