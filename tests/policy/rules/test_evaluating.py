import functools
import json

import pytest

from pilotage.policy.rules import Rule, Verdict, evaluate
from pilotage.project.schema.policy import MAX_VALIDATIONS, MAX_VARIABLES, PolicySpec
from tests.policy.rules.builders import API_VERSIONS, config_map, containers, rule, verdict, workload


def spec(expression, kind="ConfigMap", variables=None, **more):
    listed = [{"name": name, "expression": value} for name, value in (variables or {}).items()]
    return json.dumps(
        {"match": {"kinds": [kind]}, "variables": listed, "validations": [{"expression": expression, **more}]}
    )


@pytest.mark.parametrize("kind", API_VERSIONS)
def test_a_rule_for_pods_reads_a_template_as_a_pod(kind):
    text = spec(
        "object.spec.containers.all(c, c.image != 'bad')",
        "Pod",
        message_expression="[object.kind, object.metadata.name, object.metadata.labels.tier].join(' ')",
    )
    assert verdict(text, workload(kind, containers("good"))) == Verdict("rule", "pass", ())
    assert verdict(text, workload(kind, containers("bad"), labels={"tier": "a"})) == Verdict(
        "rule", "fail", ("Pod web a",)
    )


def test_a_workload_named_beside_pod_is_read_as_itself():
    text = "match: {kinds: [Pod, Job]}\nvalidations: [expression: object.kind == 'Pod']"
    assert [verdict(text, workload(kind, containers("a"))).result for kind in ("Job", "CronJob")] == ["fail", "pass"]


@pytest.mark.parametrize(
    ("match", "reason"),
    [
        ("kinds: [Secret, ConfigMap.a.example]", "it is not of the kind Secret or ConfigMap.a.example"),
        ("kinds: [ConfigMap], namespaces: [web]", "it is in the namespace shop, not in web"),
        ("kinds: [ConfigMap], exclude_namespaces: [shop]", "it is in the namespace shop, which is left out"),
        ("kinds: [ConfigMap], labels: {tier: 1}", "it lacks the label tier=1"),
    ],
)
def test_a_skip_gives_its_reason(match, reason):
    found = verdict(f"match: {{{match}}}\nvalidations: [expression: 'false']", config_map())
    assert found == Verdict("rule", "skip", (reason,))


def test_bindings_are_in_words():
    text = "pack: no-latest-tag\nmatch: {kinds: [Pod, Job], namespaces: [a, b]}"
    assert rule(text).bindings == [
        "Pod and the pod templates of workloads, in a or b",
        "The pod template of Job.batch, in a or b",
    ]


def test_a_variable_is_worked_out_only_if_it_is_needed():
    variables = {"absent": "object.data.absent", "size": "size(variables.absent) // Don't mind variables.later"}
    assert verdict(spec("true || variables.size > 0", variables=variables), config_map()).result == "pass"
    assert verdict(spec("variables.size > 0", variables=variables), config_map()).result == "error"


@pytest.mark.parametrize("text", ["'variables.a'", '"variables.a"', "r'variables.a'", "'''variables.a'''"])
def test_text_is_not_taken_for_a_variable(text):
    expression = f"r'\\d' + '\\'' != '' && {text} == variables . a"
    assert verdict(spec(expression, variables={"a": "'variables' + '.a'"}), config_map()).result == "pass"


def test_a_rule_of_the_largest_size_runs():
    variables = [{"name": f"v{n}", "expression": f"variables.v{n - 1} + 1" if n else "1"} for n in range(MAX_VARIABLES)]
    validations = [{"expression": f"variables.v{MAX_VARIABLES - 1} == {MAX_VARIABLES}"}] * MAX_VALIDATIONS
    text = json.dumps({"match": {"kinds": ["ConfigMap"]}, "variables": variables, "validations": validations})
    assert verdict(text, config_map()).result == "pass"


@pytest.mark.parametrize("expression", ["object.data.absent", "' '", "'a\\nb'", "object.data", "object.data.long"])
def test_a_message_expression_with_no_usable_answer_gives_way(expression):
    text = spec("false", message="Two\nlines.\n", message_expression=expression)
    assert verdict(text, config_map(data={"long": "a" * 6000})).messages == ("Two lines.",)


def test_null_is_absent_as_in_the_api_server():
    assert verdict(spec("!has(object.metadata.labels)"), config_map(labels=None)).result == "pass"


@pytest.mark.parametrize(
    ("expression", "manifest", "cause"),
    [
        ("object.data.absent == 1", config_map(), "Guard a field that may be absent"),
        ("object.data.key", config_map(), "not true or false"),
        ("object.data.all(n, true)", config_map(data=list(range(20_000))), "budget"),
        ("true", config_map(data={"key": "a" * 4_000_000}), "larger than 3 MiB"),
        ("true", config_map(data=functools.reduce(lambda inner, _: [inner], range(2000), [])), "nested too deeply"),
        ("true", config_map(data={"key": "\ud800"}), "JSON cannot"),
        ("true", {"kind": "ConfigMap"}, "not a Kubernetes object"),
        ("true", [], "not a Kubernetes object"),
    ],
    ids=range(8),
)
def test_what_has_no_answer_is_an_error(expression, manifest, cause):
    found = verdict(spec(expression), manifest)
    assert found.result == "error"
    assert cause in found.messages[0]


@pytest.mark.parametrize(
    "body", [{}, {"spec": 1}, {"spec": {"template": {"spec": {"containers": "a"}}}}, {"metadata": []}]
)
def test_a_misshapen_workload_does_not_pass(body):
    manifest = {"apiVersion": "apps/v1", "kind": "Deployment", **body}
    for name in ("pod-security-baseline", "no-latest-tag", "resource-requests"):
        assert verdict(f"pack: {name}", manifest).result == "error"


def test_a_spec_that_was_never_checked_is_an_error_and_harms_no_other():
    specs = [{"validations": [{"expression": "1 +"}]}, {"pack": "unknown"}, {}, {"pack": "no-latest-tag"}]
    rules = [Rule("rule", PolicySpec.model_validate(each)) for each in specs]
    assert [each.result for each in evaluate(rules, workload("Pod", containers("a:1")))] == ["error"] * 3 + ["pass"]
