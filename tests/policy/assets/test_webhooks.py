import pytest

from pilotage.policy import Capability, PolicyError
from pilotage.policy.modes import Mode, Modes
from tests.policy.assets.modules import guard, made, nothing, of_kind, webhooks


def rules_of(webhook):
    return [
        (*rule["apiGroups"], *rule["apiVersions"], *rule["resources"], rule["operations"]) for rule in webhook["rules"]
    ]


def namespaces_of(webhook):
    (expression,) = webhook["namespaceSelector"]["matchExpressions"]
    return expression["operator"], expression["values"]


def test_bindings_of_one_kind_share_a_rule():
    other = Capability("other")
    other.when("ConfigMap").created_or_updated().validate(nothing)
    other.when("Ingress").deleted().validate(nothing)
    (webhook,) = webhooks(made(guard(), other))
    assert rules_of(webhook) == [
        ("", "*", "configmaps", ["CREATE", "UPDATE"]),
        ("networking.k8s.io", "*", "ingresses", ["DELETE"]),
    ]


def test_a_rule_for_updated_pods_covers_the_subresources_that_change_containers():
    pods = Capability("pods")
    pods.when("Pod").created_or_updated().validate(nothing)
    assert rules_of(webhooks(made(pods))[0]) == [
        ("", "*", "pods", ["CREATE", "UPDATE"]),
        ("", "*", "pods/ephemeralcontainers", ["UPDATE"]),
        ("", "*", "pods/resize", ["UPDATE"]),
    ]


def test_a_subresource_is_matched_in_its_parents_group():
    rules = Capability("rules")
    rules.when("Scale").updated().validate(nothing)
    rules.when("Eviction", group="policy").created().validate(nothing)
    assert rules_of(webhooks(made(rules))[0]) == [
        ("", "*", "pods/eviction", ["CREATE"]),
        ("*", "*", "*/scale", ["UPDATE"]),
    ]


def test_a_named_version_is_not_got_round_through_another():
    rules = guard(kind="HorizontalPodAutoscaler")
    rules.when("HorizontalPodAutoscaler", version="v2").created().validate(nothing)
    assert rules_of(webhooks(made(rules))[0]) == [("autoscaling", "v2", "horizontalpodautoscalers", ["CREATE"])]


def test_a_finalizer_needs_only_the_mutating_webhook():
    keeper = Capability("keeper")
    keeper.when("Service").finalize(nothing)
    objects = made(keeper)
    assert rules_of(webhooks(objects, "Mutating")[0]) == [("", "*", "services", ["CREATE", "UPDATE"])]
    assert not of_kind(objects, "ValidatingWebhookConfiguration")


def test_what_is_ignored_never_reaches_the_webhook():
    settings = {"ignored_namespaces": ["scratch"], "ignored_labels": {"skip": None, "tier": "system"}, "timeout": 2.5}
    (webhook,) = webhooks(made(settings=settings, namespace="policies"))
    assert namespaces_of(webhook) == ("NotIn", ["kube-system", "policies", "scratch"])
    assert webhook["objectSelector"]["matchExpressions"] == [
        {"key": "skip", "operator": "DoesNotExist"},
        {"key": "tier", "operator": "NotIn", "values": ["system"]},
    ]
    assert (webhook["timeoutSeconds"], webhook["sideEffects"]) == (3, "NoneOnDryRun")


def test_bindings_that_all_name_namespaces_are_called_only_for_those():
    shop, bank = Capability("shop", namespaces=["shop", "kube-system"]), Capability("bank")
    shop.when("Pod").created().validate(nothing)
    bank.when("Pod").created().in_namespace("bank").validate(nothing)
    assert namespaces_of(webhooks(made(shop, bank))[0]) == ("In", ["bank", "shop"])
    assert namespaces_of(webhooks(made(shop, bank, guard()))[0])[0] == "NotIn"


@pytest.mark.parametrize("namespace", ["kube-system", "pilotage-system"])
def test_a_binding_that_the_webhooks_would_never_call_is_refused(namespace):
    rules = Capability("rules")
    rules.when("Pod").created().in_namespace(namespace).validate(nothing)
    with pytest.raises(PolicyError, match=f"rules/nothing would never run: the webhooks leave out {namespace}"):
        made(rules)


@pytest.mark.parametrize(
    ("on_error", "mode", "policy"),
    [
        ("reject", Mode.ENFORCE, "Fail"),
        ("audit", Mode.ENFORCE, "Ignore"),
        ("ignore", Mode.ENFORCE, "Ignore"),
        *(("reject", each, "Ignore") for each in (Mode.WARN, Mode.AUDIT, Mode.OFF)),
    ],
)
def test_a_module_that_is_down_blocks_only_if_it_rejects_and_is_enforced(on_error, mode, policy):
    (webhook,) = webhooks(made(settings={"on_error": on_error}, modes=Modes({"guard": mode})))
    assert webhook["failurePolicy"] == policy


def test_an_enforced_capability_does_not_make_anothers_kinds_block():
    trial = guard("trial", "Pod")
    trial.when("ConfigMap").created().validate(nothing)
    entries = webhooks(made(guard(), trial, modes=Modes({"trial": Mode.WARN})))
    assert {each["failurePolicy"]: rules_of(each) for each in entries} == {
        "Fail": [("", "*", "configmaps", ["CREATE"])],
        "Ignore": [("", "*", "pods", ["CREATE"])],
    }


def test_a_url_takes_the_place_of_the_pods():
    objects = made(url="https://policies.example:9443/shop/", image="")
    assert webhooks(objects)[0]["clientConfig"]["url"] == "https://policies.example:9443/shop/validate/the-token"
    assert not {each["kind"] for each in objects} & {"Deployment", "Service", "PodDisruptionBudget"}
