"""A rule as a ValidatingAdmissionPolicy, which the API server evaluates by itself.

The CEL that is generated here does what subject.py does, and the two must agree.
"""

from collections.abc import Iterator, Sequence

from pilotage import cel
from pilotage.objects import NAMESPACE, POD, TEMPLATE_PATHS, Manifest
from pilotage.policy.kinds import PolicyError
from pilotage.policy.matching import BOOKKEEPING
from pilotage.policy.modes import OFFSPRING, Mode, Waiver
from pilotage.policy.rules.checks import Check, literal
from pilotage.policy.rules.rule import Rule, Target
from pilotage.project.schema.policy import POLICY_NAME

_API_VERSION = "admissionregistration.k8s.io/v1"
_ACTIONS = {Mode.ENFORCE: "Deny", Mode.WARN: "Warn", Mode.AUDIT: "Audit"}
_KIND = "request.kind.group + '/' + request.kind.kind"

_ONLY_REMOVES_FINALIZERS = (
    "oldObject != null && has(oldObject.metadata.finalizers)"
    " && size(object.metadata.?finalizers.orValue([])) < size(oldObject.metadata.finalizers)"
    " && object.metadata.?finalizers.orValue([]).all(each, each in oldObject.metadata.finalizers)"
    " && [dyn(object), dyn(oldObject)].all(side,"
    " side.all(key, key == 'metadata' || dyn(object)[?key] == dyn(oldObject)[?key])"
    f" && side.metadata.all(key, key in {literal(BOOKKEEPING)}"
    " || dyn(object).metadata[?key] == dyn(oldObject).metadata[?key]))"
)
_ONLY_SCALES_A_REPLICA_SET = (
    f"{_KIND} == 'apps/ReplicaSet' && oldObject != null && dyn(object).spec.template == dyn(oldObject).spec.template"
)


def native(rule: Rule, mode: Mode, waivers: Sequence[Waiver]) -> list[Manifest]:
    """Return the policy and its binding. The server has no clock, so pass only waivers that have not expired."""
    if mode == Mode.OFF:
        return []
    if not rule.installable:
        raise PolicyError(f"{rule.name} cannot be installed, as the API server cannot check signatures.")
    if not all(map(POLICY_NAME.accepts, rule.name.split("."))):
        raise PolicyError(f"'{rule.name}' cannot be installed under that name. It must be {POLICY_NAME.rule}.")
    name = f"pilotage-{rule.name}"
    conditions = _conditions(rule, [each for each in waivers if each.policy == rule.name])
    policy = {
        "failurePolicy": "Fail",
        "matchConstraints": _constraints(rule),
        "matchConditions": [{"name": key, "expression": expression} for key, expression in conditions],
        "variables": [{"name": key, "expression": expression} for key, expression in _variables(rule)],
        "validations": [_validation(rule, check) for check in rule.body.checks],
    }
    specs = {
        "ValidatingAdmissionPolicy": {key: value for key, value in policy.items() if value},
        "ValidatingAdmissionPolicyBinding": {"policyName": name, "validationActions": [_ACTIONS[mode]]},
    }
    return [
        {"apiVersion": _API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
        for kind, spec in specs.items()
    ]


def _constraints(rule: Rule) -> Manifest:
    match = rule.spec.match
    resources: dict[tuple[str, str], list[str]] = {}
    for kind, _, _ in rule.targets.values():
        # A namespace selector lets through whatever is in no namespace.
        scope = "Namespaced" if match.namespaces and kind.key != NAMESPACE else "*"
        resources.setdefault((kind.group, scope), []).extend(
            ["pods", "pods/ephemeralcontainers"] if kind.key == POD else [kind.plural or "*"]
        )
    rules = [
        {
            "apiGroups": [group],
            "apiVersions": ["*"],
            "operations": ["CREATE", "UPDATE"],
            "resources": ["*"] if "*" in plurals else plurals,
            "scope": scope,
        }
        for (group, scope), plurals in resources.items()
    ]
    selector = [
        {"key": "kubernetes.io/metadata.name", "operator": operator, "values": list(names)}
        for operator, names in (("In", match.namespaces), ("NotIn", match.exclude_namespaces))
        if names
    ]
    return {"resourceRules": rules} | ({"namespaceSelector": {"matchExpressions": selector}} if selector else {})


def _conditions(rule: Rule, waivers: Sequence[Waiver]) -> Iterator[tuple[str, str]]:
    targets = rule.targets.values()
    # A custom kind's plural is not known, so all of its group is matched, and narrowed here.
    if not all(target.kind.plural for target in targets):
        yield "kinds", _is_one_of(list(targets))
    # An object selector would also match by the old object's labels, and never by a template's.
    if labels := rule.spec.match.labels:
        tests = (
            f"holder.?metadata.?labels[?{literal(key)}] == optional.of({literal(labels[key])})"
            for key in sorted(labels)
        )
        yield "labels", f"[{_template(rule, 'object')}].all(holder, {' && '.join(tests)})"
    yield "not-only-removing-finalizers", f"!({_ONLY_REMOVES_FINALIZERS})"
    if any(target.as_pod and target.kind.name == "ReplicaSet" for target in targets):
        yield "not-only-scaling-a-replica-set", f"!({_ONLY_SCALES_A_REPLICA_SET})"
    if waivers:
        yield "no-exception", f"!({_is_covered(waivers)})"


def _is_covered(waivers: Sequence[Waiver]) -> str:
    """`Waiver.covers`, in CEL. Each row has a namespace, a name, a kind, and then the kinds of its offspring."""
    rows = sorted({(each.namespace, each.name, each.kind, *OFFSPRING.get(each.kind, ())) for each in waivers})
    name = "object.metadata.?name.orValue('')"
    return (
        f"{literal(rows)}.exists(row, row[0] == dyn(object).metadata[?'namespace'].orValue('')"
        f" && ({name} == row[1] && request.kind.kind == row[2]"
        f" || {name}.startsWith(row[1] + '-') && row.lastIndexOf(request.kind.kind) > 2))"
    )


def _is_one_of(targets: Sequence[Target]) -> str:
    return f"{_KIND} in {literal(['/'.join(target.kind.key) for target in targets])}"


def _reads_templates(rule: Rule) -> bool:
    return any(target.as_pod for target in rule.targets.values())


def _template(rule: Rule, root: str) -> str:
    """Return CEL for the pod template, or for the object itself where the rule reads that."""
    by_path: dict[tuple[str, ...], list[Target]] = {}
    for key, target in rule.targets.items():
        if target.as_pod:
            by_path.setdefault(TEMPLATE_PATHS[key], []).append(target)
    choices = (f"{_is_one_of(targets)} ? dyn({root}).{'.'.join(path)} : " for path, targets in by_path.items())
    return f"{''.join(choices)}dyn({root})"


def _as_pod(rule: Rule, root: str) -> str:
    """Kubernetes wants all values of a map literal to be of one type, hence each `dyn`.

    An optional entry must be written with `.?`: the API server of 1.34 panics when it compiles one with `[?key]`.
    """
    metadata = (
        f"'name': dyn({root}).metadata.name, 'namespace': dyn({root}).metadata['namespace'],"
        " ?'labels': template.?metadata.?labels, ?'annotations': template.?metadata.?annotations"
    )
    pod = f"{{'apiVersion': dyn('v1'), 'kind': dyn('Pod'), 'metadata': dyn({{{metadata}}}), 'spec': template.spec}}"
    is_workload = _is_one_of([target for target in rule.targets.values() if target.as_pod])
    return f"{root} != null && {is_workload} ? dyn([{_template(rule, root)}].map(template, {pod})[0]) : dyn({root})"


def _roots(rule: Rule) -> tuple[str, ...]:
    return () if not _reads_templates(rule) else ("object", "oldObject") if rule.reads_old else ("object",)


def _variables(rule: Rule) -> Iterator[tuple[str, str]]:
    """A user's variable cannot start with an underscore."""
    for root in _roots(rule):
        yield f"_{root}", _as_pod(rule, root)
    for name, expression in rule.body.variables:
        yield name, _on_the_pod(rule, expression)


def _on_the_pod(rule: Rule, expression: str) -> str:
    """A macro's variable hides one of the same name, so the expression itself needs no rewriting."""
    for root in _roots(rule):
        if root in expression:
            expression = f"[variables._{root}].map({root}, {_closed(expression)})[0]"
    return expression


def _validation(rule: Rule, check: Check) -> Manifest:
    """The server refuses an expression whose type is known only when it runs."""
    expression, message = check.expression, check.message_expression
    if not cel.is_sure_to_give(expression, rule.body.variables, bool):
        expression = f"({_closed(expression)}) ? true : false"
    if message and not cel.is_sure_to_give(message, rule.body.variables, str):
        message = f"'' + ({_closed(message)})"
    validation = {"expression": _on_the_pod(rule, expression), "message": check.message}
    return validation | ({"messageExpression": _on_the_pod(rule, message)} if message else {})


def _closed(expression: str) -> str:
    """A comment on the last line would swallow what follows."""
    return expression.strip() + ("\n" if "//" in expression else "")
