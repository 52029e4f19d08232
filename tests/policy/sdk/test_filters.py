import logging

import pytest

from pilotage.policy import Capability, Settings
from pilotage.policy.module import Module
from tests.support.policy_reviews import answer, request_for, thing

DELETING = "2026-01-01T00:00:00Z"


def deny(request):
    request.deny()


def reason(select, manifest, operation="CREATE", *, namespaces=(), **settings):
    capability = Capability("rules", namespaces=namespaces)
    select(capability.when(manifest["kind"])).validate(deny)
    why = Module([capability], Settings(**settings)).miss(capability.bindings[0], operation, manifest)
    assert answer("validate", request_for(manifest, operation), capability, **settings)["allowed"] == bool(why)
    return why


@pytest.mark.parametrize(
    ("event", "matching"),
    [
        ("created", {"CREATE"}),
        ("updated", {"UPDATE"}),
        ("created_or_updated", {"CREATE", "UPDATE"}),
        ("deleted", {"DELETE"}),
    ],
)
@pytest.mark.parametrize("operation", ["CREATE", "UPDATE", "DELETE"])
def test_an_event_matches_only_its_operations(event, matching, operation):
    expected = "" if operation in matching else f"the operation is {operation}, not {' or '.join(sorted(matching))}"
    assert reason(lambda pods: getattr(pods, event)(), thing(), operation) == expected


@pytest.mark.parametrize(
    ("name", "arguments", "hit", "miss", "why"),
    [
        ("with_name", ["db", "web"], {}, {"name": "web2"}, "its name is 'web2', not db or web"),
        ("with_name", ["web"], {}, {"name": "", "generateName": "web"}, "its name is '', not web"),
        ("with_name_regex", ["e"], {}, {"name": "db"}, "its name 'db' does not match e"),
        ("with_name_regex", ["(?i)^WEB$"], {}, {"name": "web\n"}, "its name 'web\n' does not match (?i)^WEB$"),
        ("in_namespace", ["a", "shop"], {}, {"namespace": "b"}, "it is in the namespace b, not in a or shop"),
        (
            "in_namespace_regex",
            ["x", "^s"],
            {},
            {"namespace": ""},
            "it is in no namespace, which does not match x or ^s",
        ),
        ("not_in_namespace", ["a"], {}, {"namespace": "a"}, "it is in the namespace a, which is left out"),
        ("with_label", ["a"], {"labels": {"a": ""}}, {}, "it lacks the label a"),
        ("with_label", ["a", "1"], {"labels": {"a": "1"}}, {"labels": {"a": "2"}}, "it lacks the label a=1"),
        ("with_label", ["a", ""], {"labels": {"a": ""}}, {"labels": {"a": "2"}}, "it lacks the label a="),
        ("with_annotation", ["a"], {"annotations": {"a": "1"}}, {"labels": {"a": "1"}}, "it lacks the annotation a"),
        ("with_annotation", ["a", "1"], {"annotations": {"a": "1"}}, {}, "it lacks the annotation a=1"),
        ("with_deletion_timestamp", [], {"deletionTimestamp": DELETING}, {}, "it is not being deleted"),
    ],
)
def test_a_filter_says_why_it_misses(name, arguments, hit, miss, why):
    def select(pods):
        return getattr(pods.updated(), name)(*arguments)

    assert reason(select, thing(**hit), "UPDATE") == ""
    assert reason(select, thing(**miss), "UPDATE") == why


def test_all_filters_must_hold():
    def select(pods):
        return pods.created().with_name("web").with_label("a").with_label("b")

    assert reason(select, thing(labels={"a": "1"})) == "it lacks the label b"
    assert reason(select, thing(labels={"a": "1", "b": "2"})) == ""


def test_a_deletion_is_matched_by_the_old_object():
    assert reason(lambda pods: pods.deleted().with_label("a"), thing(labels={"a": "1"}), "DELETE") == ""


@pytest.mark.parametrize(
    ("manifest", "limits", "why"),
    [
        (thing(), {"namespaces": ["shop"]}, ""),
        (thing(), {"namespaces": ["a", "b"]}, "it is not in its capability's namespaces: a, b"),
        (thing(), {"ignored_namespaces": ["shop"]}, "the module ignores the namespace shop"),
        (thing("Node", name="shop", namespace=""), {"ignored_namespaces": ["shop"]}, ""),
        (
            thing("Namespace", name="a", namespace=""),
            {"ignored_namespaces": ["a"]},
            "the module ignores the namespace a",
        ),
        (thing("Namespace", name="a", namespace=""), {"namespaces": ["a"]}, ""),
        (thing(labels={"a": "1"}), {"ignored_labels": {"a": None}}, "the module ignores objects with the label a"),
        (thing(labels={"a": "1"}), {"ignored_labels": {"a": "2"}}, ""),
    ],
)
def test_the_capability_and_the_module_narrow_every_binding(manifest, limits, why):
    assert reason(lambda objects: objects.created(), manifest, **limits) == why


def test_a_namespace_lies_in_itself():
    assert reason(lambda each: each.created().in_namespace("web"), thing("Namespace", namespace="")) == ""


@pytest.mark.parametrize(
    ("kind", "manifest", "matches"),
    [
        ({"kind": "Service"}, thing("Service"), True),
        ({"kind": "Service"}, thing("Service", "serving.knative.dev/v1"), False),
        ({"kind": "Service", "group": "serving.knative.dev"}, thing("Service", "serving.knative.dev/v1"), True),
        ({"kind": "Deployment"}, thing("Deployment", "apps/v1"), True),
        ({"kind": "Deployment"}, thing("StatefulSet", "apps/v1"), False),
        ({"kind": "Widget", "group": "example.com"}, thing("Widget", "example.com/v2"), True),
        ({"kind": "Widget", "group": "example.com", "version": "v1"}, thing("Widget", "example.com/v2"), False),
        ({"kind": "Scale"}, thing("Scale", "autoscaling/v1"), True),
    ],
)
def test_the_group_must_be_the_same_even_if_it_is_the_core_group(kind, manifest, matches):
    rules = Capability("rules")
    rules.when(**kind).created().validate(deny)
    assert answer("validate", request_for(manifest), rules)["allowed"] != matches


def test_a_connect_matches_nothing():
    rules = Capability("rules")
    rules.when("Pod").created_or_updated().deleted().validate(deny)
    assert answer("validate", request_for(thing(), "CONNECT"), rules)["allowed"]


def test_a_pattern_that_would_backtrack_for_years_is_answered():
    assert "does not match" in reason(
        lambda pods: pods.created().with_name_regex("^(a+)+$"), thing(name="a" * 200 + "!")
    )


def test_the_reason_for_a_miss_is_in_the_debug_log(caplog):
    rules = Capability("rules")
    rules.when("Pod").created().with_label("team").alias("teams").validate(deny)
    with caplog.at_level(logging.DEBUG, "pilotage.policy"):
        answer("validate", request_for(thing()), rules)
    assert caplog.messages == ["rules/teams passes by a Pod: it lacks the label team"]


def test_a_selection_can_be_used_again_and_says_what_it_selects():
    rules = Capability("rules")
    pods = rules.when("Pod").created()
    pods.in_namespace("a", "b").with_label("team", "shop").validate(deny)
    pods.validate(deny)
    assert [str(each.filters) for each in rules.bindings] == [
        "Pod, on CREATE, in a or b, with the label team=shop",
        "Pod, on CREATE",
    ]
