import json

import pytest

from pilotage.secrets.manager import Manager
from pilotage.secrets.mapping import Rules
from tests.secrets.managers import MARKER, Memory, data, filled, refusal

LEVELS = list(Rules.model_fields)


def meeting(level, rule, first, second, fills=""):
    """The secrets `one` and `two` fill one Secret, and meet at that level."""
    rules = Rules(**{level: rule}) if rule else None
    lower = filled(values={}, rules=None if level == "across_managers" else rules)
    lower.add_connector("store", Memory({"one": first, "two": second}))
    lower.add_secret("one", connector="store", provider="app", fills=fills)
    upper = Manager("staging", over=lower, rules=rules) if level == "across_managers" else lower
    if level == "within_provider":
        return upper.add_secret("two", connector="store", fills=fills)
    upper.add_provider("other", "custom", secret_name="app", secret_type="Opaque")
    return upper.add_secret("two", connector="store", provider="other", fills=fills)


@pytest.mark.parametrize("level", LEVELS)
def test_merge_joins_keys(level):
    assert data(meeting(level, "merge", b"1", b"2")) == {"one": b"1", "two": b"2"}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("first", [b"", MARKER])
def test_merge_refuses_a_repeated_key_even_if_it_is_empty_or_equal(level, first):
    message = refusal(meeting(level, "merge", {"k": first}, {"k": MARKER}).prepare)
    assert all(part in message for part in ("Secret default/app", "`one`", "`two`", "both give `k`", level))


@pytest.mark.parametrize("level", LEVELS)
def test_overwrite_replaces_only_the_key_that_both_give(level):
    manager = meeting(level, "overwrite", {"a": b"1", "k": b"1"}, {"k": b"2"})
    assert data(manager) == {"a": b"1", "k": b"2"}
    (warning,) = next(manager.prepare()).warnings
    assert warning.index("`two`") < warning.index("overwrites `k`") < warning.index("`one`")


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("rule", "cause"), [("error", "both fill it"), ("merge", "both give `k`")])
def test_what_names_alone_show_is_refused_with_no_value_read(level, rule, cause):
    assert cause in refusal(meeting(level, rule, b"", b"", fills="k").inject_into, [])


@pytest.mark.parametrize("level", ["across_providers", "across_managers"])
def test_by_default_providers_of_different_classes_may_not_share_a_secret(level):
    message = refusal(meeting(level, None, b"1", b"2").prepare)
    assert all(part in message for part in ("provider `app`", "provider `other`", level))


def test_two_types_are_an_error_under_any_rule():
    manager = filled(values={}, rules=Rules(across_providers="overwrite")).add_secret("A", provider="app")
    manager.add_provider("login", "basic-auth", secret_name="app").add_secret("B", provider="login")
    assert "of type kubernetes.io/basic-auth" in refusal(manager.inject_into, [])


def test_the_same_name_in_another_namespace_is_another_secret():
    manager = filled(values={"A": b"1"}).add_provider("other", secret_name="app", namespace="shop")
    manager.default_provider = "app"
    manager.add_secret("B", path="A", provider="other", fills="A")
    assert [each.namespace for each in manager.prepare()] == ["default", "shop"]


def test_docker_providers_merge_their_registries():
    manager = Manager(rules=Rules(across_providers="merge"))
    manager.add_connector("memory", Memory({"login": {"username": b"u", "password": b"p"}}))
    for name in ("ghcr.io", "quay.io"):
        manager.add_provider(name, "docker", secret_name="pull", registry=name)
        manager.add_secret(name, path="login", provider=name)
    assert list(json.loads(data(manager)[".dockerconfigjson"])["auths"]) == ["ghcr.io", "quay.io"]


def test_one_registry_twice_is_a_clash_that_does_not_quote_it():
    login = {"registry": MARKER, "username": b"u", "password": b"p"}
    assert "both give the same entry" in refusal(filled("docker", {"one": login, "two": login}).prepare)
