"""Our verdicts on generated objects, beside those of PodSecurity admission and of the installed rules."""

import pytest

from pilotage.objects import group_kind
from pilotage.policy.modes import Mode
from pilotage.policy.rules import PACK, evaluate
from pilotage.policy.rules.subject import Subject
from tests.policy.rules.builders import API_VERSIONS, containers, rule, workload
from tests.policy.rules.generating import one_change_each, several_changes
from tests.support.access import eventually

PODS = "match: {kinds: [Pod], namespaces: [HERE]}\n"
RULES = {
    "baseline": f"{PODS}pack: pod-security-baseline",
    "restricted": f"{PODS}pack: pod-security-restricted",
    "tags": f"{PODS}pack: no-latest-tag",
    "registries": f"""{PODS}pack: allowed-registries
params: {{registries: [ghcr.io/shop, docker.io/library/, "registry.example:5000"]}}""",
    "labels": f"{PODS}pack: required-labels\nparams: {{labels: [team, tier]}}",
    "requests": f"{PODS}pack: resource-requests",
    "obvious": f"""{PODS}validations:
  - expression: object.spec.containers.all(c, c.image.startsWith('ghcr.io/')) // Ours only.
    message_expression: object.kind + ' ' + object.metadata.name + ' in ' + object.metadata.namespace""",
    "memory": f"""{PODS}variables:
  - {{name: limited, expression: "object.spec.containers.filter(c, c.?resources.?limits.?memory.hasValue())"}}
  - name: large
    expression: variables.limited.filter(c, quantity(c.resources.limits.memory).isGreaterThan(quantity('1Gi')))
validations:
  - {{expression: size(variables.large) == 0, message_expression: "variables.large[0].name"}}""",
    "front": """match: {kinds: [Pod, Deployment], namespaces: [HERE], labels: {tier: front}}
validations: [{expression: "size(object.spec.containers) == 1", message: 'Only "one" \\ it''s\n enough'}]""",
}


def checks_failed_by(checked, manifest):
    """None where the rule does not apply. A verdict alone does not tell which checks failed."""
    result = evaluate([checked], manifest)[0].result
    if result != "fail":
        return None if result == "skip" else set()
    key = group_kind(manifest)
    scope = Subject(manifest, None, key).scope(checked.targets[key].as_pod, False)
    return {each for each in checked.body.checks if not scope.value(each.expression, checked.body.variables, bool)}


def assert_each_check_passes_and_fails(checked, manifests):
    failed = [checks_failed_by(checked, each) for each in manifests]
    assert set().union(*filter(None, failed)) == set(checked.body.checks), checked.name
    assert set() in failed, checked.name


def accepted(server, manifests):
    answers = [(each, server.send("POST", each)) for each in manifests]
    valid = [(manifest, answer) for manifest, answer in answers if answer.code == 201]
    assert {manifest["kind"] for manifest, _ in valid} == API_VERSIONS.keys()
    return valid


def compare_with_pod_security(server, level, generate):
    namespace = f"{server.namespace}-{level}"
    server.add_namespace(
        namespace, {"pod-security.kubernetes.io/warn": level, "pod-security.kubernetes.io/warn-version": "v1.34"}
    )
    ours = rule(f"pack: pod-security-{level}")
    valid = accepted(server, generate(namespace))
    for manifest, answer in valid:
        expected = "fail" if any("would violate PodSecurity" in each for each in answer.warnings) else "pass"
        results = [evaluate([ours], each)[0].result for each in (manifest, answer.body)]
        assert results == [expected, expected], (manifest, answer.warnings)
    return ours, [manifest for manifest, _ in valid]


def compare_with_installed(server, rules, manifests):
    server.install(rules, Mode.WARN)
    valid = accepted(server, manifests)
    for manifest, answer in valid:
        for checked, bare, stored in zip(rules, evaluate(rules, manifest), evaluate(rules, answer.body), strict=True):
            assert bare.result == stored.result != "error", (checked.name, manifest)
            assert answer.warnings_of(checked) == (stored.messages if stored.result == "fail" else ()), manifest
    return [manifest for manifest, _ in valid]


@pytest.mark.parametrize("level", ["baseline", "restricted"])
def test_pod_security_admission_agrees(api_server, level):
    ours, manifests = compare_with_pod_security(api_server, level, one_change_each)
    assert len(manifests) == len(one_change_each(""))
    assert_each_check_passes_and_fails(ours, manifests)


def test_the_installed_rules_agree_and_have_no_type_warnings(api_server):
    rules = [api_server.rule(text, name) for name, text in RULES.items()]
    # The slow test sends them all. Here, one object stands for all of its outcome, and one for each kind.
    generated = one_change_each(api_server.namespace, seed=1)
    by_outcome = {tuple(frozenset(checks_failed_by(one, each) or ()) for one in rules): each for each in generated}
    by_kind = {each["kind"]: each for each in generated}
    manifests = compare_with_installed(api_server, rules, [*by_outcome.values(), *by_kind.values()])
    assert {each.spec.pack for each in rules} - {None} == PACK.keys() - {"signed-images"}
    for checked in rules:
        assert_each_check_passes_and_fails(checked, manifests)
        path = f"/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/pilotage-{checked.name}"
        status = eventually(lambda path=path: api_server.client.get(path).json().get("status"))
        assert status["typeChecking"] == {}, checked.name


@pytest.mark.slow
@pytest.mark.parametrize("level", ["baseline", "restricted"])
def test_pod_security_admission_agrees_on_changes_together(api_server, level):
    _, manifests = compare_with_pod_security(api_server, level, lambda name: several_changes(name, 300, seed=2))
    assert len(manifests) > 250


@pytest.mark.slow
def test_the_installed_rules_agree_on_changes_together(api_server):
    rules = [api_server.rule(text, name) for name, text in RULES.items()]
    generated = one_change_each(api_server.namespace, seed=3) + several_changes(api_server.namespace, 100, seed=4)
    assert len(compare_with_installed(api_server, rules, generated)) > 0.9 * len(generated)


@pytest.mark.slow
def test_a_hundred_containers_stay_within_the_limits_of_cost(api_server):
    registries = ", ".join(f"registry.example/team-{index}" for index in range(20))
    texts = RULES | {"registries": f"{PODS}pack: allowed-registries\nparams: {{registries: [{registries}]}}"}
    rules = [api_server.rule(text, name) for name, text in texts.items() if "pack:" in text]
    api_server.install(rules, Mode.WARN)
    for image in ("nginx", "registry.example/team-19/web:1"):
        spec = containers(*[image] * 100)
        for each in spec["containers"]:
            each["securityContext"] = {"capabilities": {"add": ["KILL"], "drop": ["ALL"]}}
        answer = api_server.send("POST", workload("Deployment", spec, namespace=api_server.namespace))
        for checked, ours in zip(rules, evaluate(rules, answer.body), strict=True):
            # The server cuts warnings short when there are many.
            assert [each[:50] for each in answer.warnings_of(checked)] == [each[:50] for each in ours.messages]
