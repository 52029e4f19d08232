"""The service account, with the rights that a module's bindings need and those that its settings add."""

import json
from collections import defaultdict
from collections.abc import Iterator

from pilotage.objects import Manifest
from pilotage.policy.assets.bindings import bound_to, has_schedules, needs_watcher
from pilotage.policy.assets.names import Names
from pilotage.policy.description import Description
from pilotage.policy.kinds import PolicyError

_RBAC = "rbac.authorization.k8s.io"
_ADMISSION = "admissionregistration.k8s.io/v1"
_LEASES = "coordination.k8s.io"
_RULE_SHAPES = (
    {"verbs", "apiGroups", "resources"},
    {"verbs", "apiGroups", "resources", "resourceNames"},
    {"verbs", "nonResourceURLs"},
)


def rights(description: Description, names: Names) -> Iterator[Manifest]:
    stores = [f"{description.name}.{each.name}.store" for each in description.capabilities]
    stores += [f"{description.name}.schedules"] * has_schedules(description)
    leases = [f"{description.name}.watcher"] * needs_watcher(description)
    own = _own_rules("", "secrets", stores, ["get", "list", "patch", "watch"])
    own += _own_rules(_LEASES, "leases", leases, ["get", "patch"])

    yield names.namespaced("v1", "ServiceAccount")
    yield from _guard(names, stores + leases)
    yield names.namespaced(f"{_RBAC}/v1", "Role", rules=own)
    yield names.namespaced(f"{_RBAC}/v1", "RoleBinding", **_grant(names, "Role"))
    if rules := _cluster_rules(description):
        yield names.cluster_wide(f"{_RBAC}/v1", "ClusterRole", rules=rules)
        yield names.cluster_wide(f"{_RBAC}/v1", "ClusterRoleBinding", **_grant(names, "ClusterRole"))


def _own_rules(group: str, resource: str, objects: list[str], verbs: list[str]) -> list[Manifest]:
    create = {"apiGroups": [group], "resources": [resource], "verbs": ["create"]}
    return [{**create, "resourceNames": sorted(objects), "verbs": verbs}, create] if objects else []


def _guard(names: Names, objects: list[str]) -> Iterator[Manifest]:
    """RBAC cannot limit `create` by name or type.

    Unchecked, a module could take a neighbour's store or lease, or have Kubernetes fill its own store with the token
    of any service account in the namespace.
    """
    account = f"system:serviceaccount:{names.namespace}:{names.whole}"
    is_own = f"object.metadata.name in {json.dumps(sorted(objects))}"
    is_plain = "request.resource.resource != 'secrets' || dyn(object).type == 'Opaque'"
    rule = {"apiVersions": ["v1"], "operations": ["CREATE"], "scope": "Namespaced"}
    policy = {
        "failurePolicy": "Fail",
        "matchConstraints": {
            "matchPolicy": "Equivalent",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": names.namespace}},
            "objectSelector": {},
            "resourceRules": [
                {**rule, "apiGroups": [""], "resources": ["secrets"]},
                {**rule, "apiGroups": [_LEASES], "resources": ["leases"]},
            ],
        },
        "matchConditions": [{"name": "by-the-module", "expression": f"request.userInfo.username == '{account}'"}],
        "validations": [
            {
                "expression": f"{is_own} && ({is_plain})",
                "message": "In its own namespace, a policy module creates no Secret or Lease but its own.",
                "reason": "Forbidden",
            }
        ],
    }
    binding = {"policyName": names.whole, "validationActions": ["Deny"]}
    yield names.cluster_wide(_ADMISSION, "ValidatingAdmissionPolicy", spec=policy)
    yield names.cluster_wide(_ADMISSION, "ValidatingAdmissionPolicyBinding", spec=binding)


def _grant(names: Names, kind: str) -> Manifest:
    return {
        "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": names.whole},
        "subjects": [{"kind": "ServiceAccount", "name": names.whole, "namespace": names.namespace}],
    }


def _cluster_rules(description: Description) -> list[Manifest]:
    verbs: dict[tuple[str, str], set[str]] = defaultdict(set)
    for bound in bound_to(description, "watch", "reconcile", "finalize"):
        verbs[bound.group, bound.resource] |= {"list", "watch"}
        if bound.binding.action == "finalize":
            verbs[bound.group, bound.resource] |= {"get", "patch"}
    rules: list[Manifest] = [
        {"apiGroups": [group], "resources": [resource], "verbs": sorted(each)}
        for (group, resource), each in sorted(verbs.items())
    ]
    for number, rule in enumerate(description.settings.rbac, 1):
        if (custom := _custom_rule(number, rule)) not in rules:
            rules.append(custom)
    return rules


def _custom_rule(number: int, rule: Manifest) -> Manifest:
    if set(rule) not in _RULE_SHAPES or not all(map(_is_list_of_text, rule.values())):
        raise PolicyError(
            f"Rule {number} of `rbac` is not a rule of a ClusterRole. Write it like "
            '{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}, with a list of text for each value.'
        )
    return {key: list(values) for key, values in rule.items()}


def _is_list_of_text(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(each, str) for each in value)
