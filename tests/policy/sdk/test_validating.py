import sys

import pytest

from pilotage.kube.errors import ApiError
from pilotage.policy import Capability
from tests.support.policy_reviews import answer, request_for, thing


def validating(*callbacks, kind="Pod"):
    capability = Capability("rules")
    for callback in callbacks:
        capability.when(kind).created_or_updated().alias("check").validate(callback)
    return capability


def validate(*callbacks, **settings):
    return answer("validate", request_for(thing()), validating(*callbacks), **settings)


def needs_a_team(request):
    if not request.has_label("team"):
        request.deny("it has no team")


def test_every_validator_runs_and_the_first_denial_gives_the_code():
    response = validate(
        lambda request: request.deny("too big", 413),
        lambda request: request.warn("old image"),
        lambda request: request.deny(),
    )
    assert (response["allowed"], response["warnings"]) == (False, ["old image"])
    assert response["status"] == {"code": 413, "message": "rules/check: too big; rules/check: denied"}


def test_a_validators_edits_reach_neither_the_next_nor_the_answer():
    response = validate(lambda request: request.set_label("team", "shop"), needs_a_team)
    assert (response["status"]["message"], "patch" in response) == ("rules/check: it has no team", False)


def test_a_request_tells_who_asks_and_what_was_there():
    seen, old = [], thing(labels={"a": "1"})
    request = request_for(thing(), "UPDATE", old=old, dryRun=True, subResource="status")
    answer("validate", request, validating(seen.append))
    [got] = seen
    assert (got.operation, got.name, got.namespace, got.subresource) == ("UPDATE", "web", "shop", "status")
    assert (got.user, got.groups, got.dry_run, got.old_object) == ("ada", ("developers",), True, old)


@pytest.mark.parametrize("on_error", ["reject", "audit", "ignore"])
@pytest.mark.parametrize(
    ("callback", "message"),
    [
        (lambda request: request.object["spec"], "failed with KeyError: 'spec'"),
        (lambda request: sys.exit(), "failed with SystemExit"),
        (lambda request: False, "failed: returning False denies nothing. Call request.deny"),
        (lambda request: request.deny("no", 200), "failed with ValueError: A denial's code must be from 400 to 599."),
    ],
)
def test_a_validator_that_fails_denies_whatever_on_error_says(on_error, callback, message):
    response = validate(callback, on_error=on_error)
    assert (response["allowed"], response["status"]) == (False, {"code": 500, "message": f"rules/check {message}"})


@pytest.mark.parametrize("source", ["secret", "store", "another store", "cluster", "refusal"])
def test_an_errors_text_is_kept_from_the_answer_and_the_log_where_it_may_quote_a_secret(source, caplog):
    secret, other = "hunter" + "2", Capability("other")

    def leak(request):
        if source.endswith("store"):
            (rules if source == "store" else other).store["password"] = secret
        if source == "cluster":
            assert rules.cluster
        raise ApiError(422, {"message": secret}) if source == "refusal" else ValueError(secret)

    kind = "Secret" if source == "secret" else "Pod"
    rules = validating(leak, kind=kind)
    rules.connect = object
    response = answer("validate", request_for(thing(kind)), rules, other)
    assert "rules/check failed" in response["status"]["message"]
    assert "in leak" in caplog.text
    assert secret not in f"{response}{caplog.text}"


def test_the_log_of_a_failure_names_the_object_on_one_line(caplog):
    pod = thing() | {"metadata": {"namespace": "shop", "name": "web\nERROR forged"}}
    answer("validate", request_for(pod), validating(lambda request: 1 / 0))
    assert (
        caplog.messages[0].splitlines()[0] == r"rules/check failed with ZeroDivisionError, on 'shop/web\nERROR forged'"
    )


def test_warnings_are_what_the_api_server_passes_on():
    response = validate(lambda request: [request.warn(each) for each in ("a\nb\x00", "a\nb\x00", "c" * 5000, "d")])
    assert response["warnings"] == ["a b", "c" * 4093]


def test_an_object_that_breaks_a_rule_can_still_lose_a_finalizer():
    """https://github.com/kyverno/kyverno/issues/8815"""

    def is_allowed(new):
        request = request_for(new, "UPDATE", old=thing(finalizers=["x"]))
        return answer("validate", request, validating(needs_a_team))["allowed"]

    assert is_allowed(thing(finalizers=[]))
    assert not is_allowed(thing(finalizers=[], body={"spec": {"hostPID": True}}))
    assert not is_allowed(thing(finalizers=["x", "y"]))


def test_a_rule_about_terminating_objects_sees_a_finalizer_go():
    rules, when = Capability("rules"), "2026-01-01T00:00:00Z"
    rules.when("Pod").updated().with_deletion_timestamp().validate(needs_a_team)
    request = request_for(thing(deletionTimestamp=when), "UPDATE", old=thing(deletionTimestamp=when, finalizers=["x"]))
    assert not answer("validate", request, rules)["allowed"]


def test_a_required_label_does_not_keep_a_namespace_from_being_deleted():
    """https://github.com/kyverno/kyverno/issues/2508"""
    rules = validating(needs_a_team, kind="Namespace")
    rules.when("Namespace").deleted().validate(needs_a_team)
    request = request_for(thing("Namespace", namespace="", labels={"team": "shop"}), "DELETE")
    assert answer("validate", request, rules)["allowed"]


def test_hooks_see_the_request_and_the_response_and_change_neither():
    seen = []

    def before(request):
        seen.append(request["operation"])
        request["object"]["metadata"]["labels"] = {"team": "shop"}

    def after(request, response):
        seen.append(response["allowed"])
        response["allowed"] = True
        raise RuntimeError

    assert validate(needs_a_team, before=before, after=after)["status"]["code"] == 403
    assert seen == ["CREATE", False]
