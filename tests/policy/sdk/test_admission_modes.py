from datetime import UTC, datetime, timedelta

import pytest

from pilotage.policy import Capability
from pilotage.policy.modes import Mode, Modes, Waiver
from tests.support.policy_reviews import answer, patch_of, patched, request_for, thing

DENIAL, FAILURE = "rules/refuse: no", "rules/crash failed with KeyError: 'spec'"


def refuse(request):
    request.deny("no")


def crash(request):
    request.object["spec"]


def review(stage, modes, *callbacks, pod=None, others=()):
    rules = Capability("rules")
    for callback in callbacks:
        getattr(rules.when("Pod").created(), stage)(callback)
    response = answer(stage, request_for(pod or thing()), rules, *others, modes=modes)
    return {key: value for key, value in response.items() if key != "uid"}


@pytest.mark.parametrize("stage", ["mutate", "validate"])
@pytest.mark.parametrize(
    ("mode", "rest"),
    [
        (Mode.WARN, {"warnings": [DENIAL, FAILURE]}),
        (Mode.AUDIT, {"auditAnnotations": {"rules": f"{DENIAL}; {FAILURE}"}}),
        (Mode.OFF, {}),
    ],
)
def test_only_an_enforced_policy_denies(stage, mode, rest):
    assert review(stage, Modes({"rules": mode}), refuse, crash) == {"allowed": True, **rest}


@pytest.mark.parametrize(
    ("mode", "runs", "applies"),
    [(Mode.ENFORCE, True, True), (Mode.WARN, True, True), (Mode.AUDIT, True, False), (Mode.OFF, False, False)],
)
def test_a_mutation_applies_when_enforced_or_warning(mode, runs, applies):
    calls = []
    response = review("mutate", Modes({"rules": mode}), calls.append, lambda request: request.set_label("a", "1"))
    assert (bool(calls), bool(patch_of(response))) == (runs, applies)


def test_one_policys_mode_leaves_the_others_alone():
    other = Capability("other")
    other.when("Pod").created().validate(refuse)
    other.when("Pod").created().mutate(lambda request: request.set_label("b", "1"))
    response = review("validate", Modes({"rules": Mode.WARN}), refuse, others=[other])
    assert (response["status"]["message"], response["warnings"]) == ("other/refuse: no", [DENIAL])
    response = review(
        "mutate", Modes({"rules": Mode.AUDIT}), lambda request: request.set_label("a", "1"), others=[other]
    )
    assert patched(thing(), response)["metadata"]["labels"] == {"b": "1"}


@pytest.mark.parametrize(
    ("waiver", "pod", "is_excused"),
    [
        (("rules", "Pod", "shop", "web", 1), thing(), True),
        (("rules", "Deployment", "shop", "web", 1), thing(name="", generateName="web-5d8f-"), True),
        (("rules", "Deployment", "shop", "web", 1), thing(name="", generateName="db-5d8f-"), False),
        (("rules", "Pod", "shop", "web", -1), thing(), False),
        (("rules", "Pod", "shop", "web", 1), thing(namespace="bank"), False),
        (("other", "Pod", "shop", "web", 1), thing(), False),
    ],
)
def test_an_exception_turns_denials_into_warnings_until_it_expires(waiver, pod, is_excused):
    modes = Modes(waivers=(Waiver(*waiver[:-1], datetime.now(UTC) + timedelta(hours=waiver[-1])),))
    response = review("validate", modes, refuse, pod=pod)
    assert (response["allowed"], response.get("warnings")) == (is_excused, [DENIAL] if is_excused else None)


def test_a_finalizer_is_added_even_when_its_policy_is_off():
    rules = Capability("rules")
    rules.when("Pod").finalize(lambda event: None)
    response = answer("mutate", request_for(thing()), rules, modes=Modes({"rules": Mode.OFF}))
    assert [each["path"] for each in patch_of(response)] == ["/metadata/finalizers"]
