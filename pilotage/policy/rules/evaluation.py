"""Rules' verdicts on one object."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from pilotage import cel
from pilotage.errors import PilotageError, unexpected
from pilotage.objects import Manifest, group_kind
from pilotage.policy.rules import images
from pilotage.policy.rules.checks import Check
from pilotage.policy.rules.rule import Rule, Target
from pilotage.policy.rules.subject import Subject

# Given an image and a public key in PEM, returns why the image is not signed by that key, or nothing.
Verify = Callable[[str, str], str]

# The API server's limit on what a message expression gives.
_MAX_MESSAGE_BYTES = 5 * 1024


class Verdict(NamedTuple):
    """For `skip`, the message is the reason that the rule does not apply."""

    rule: str
    result: Literal["pass", "fail", "error", "skip"]
    messages: tuple[str, ...] = ()


def evaluate(
    rules: Sequence[Rule], manifest: Manifest, *, old: Manifest | None = None, verify: Verify | None = None
) -> list[Verdict]:
    """Return a verdict for each rule, in order. A bad expression or object gives `error`, and raises nothing."""
    if not isinstance(manifest, dict) or not all(isinstance(manifest.get(key), str) for key in ("apiVersion", "kind")):
        message = "This is not a Kubernetes object. Give it apiVersion and kind."
        return [Verdict(rule.name, "error", (message,)) for rule in rules]
    key = group_kind(manifest)
    subject = Subject(manifest, old, key)
    verdicts = []
    for rule in rules:
        try:
            target = rule.targets.get(key)
            verdicts.append(_judge(rule, target, subject, verify) if target else _skip(rule.name, rule.other_kind))
        except PilotageError as error:
            verdicts.append(Verdict(rule.name, "error", (f"The object could not be checked: {error}",)))
        except Exception as error:
            verdicts.append(Verdict(rule.name, "error", (unexpected(error, f"The rule {rule.name}"),)))
    return verdicts


@functools.lru_cache(maxsize=1024)
def _skip(rule: str, reason: str) -> Verdict:
    return Verdict(rule, "skip", (reason,))


def _judge(rule: Rule, target: Target, subject: Subject, verify: Verify | None) -> Verdict:
    if reason := target.filters.miss(None, subject.view(target.as_pod)) or subject.excuse(target.as_pod):
        return _skip(rule.name, reason)
    verdict = _checked(rule, subject.scope(target.as_pod, rule.reads_old), verify)
    if verdict.result == "pass" and (hidden := subject.masked_fields & rule.words):
        message = f"It reads `{min(hidden)}`, which holds a secret that no policy is shown. Use a plain variable there."
        return Verdict(rule.name, "error", (message,))
    return verdict


def _checked(rule: Rule, scope: cel.Scope, verify: Verify | None) -> Verdict:
    if not rule.installable:
        return _judge_signatures(rule, scope, verify)
    variables = rule.body.variables
    with contextlib.suppress(cel.CelError):
        if scope.value(rule.all_hold, variables, bool):
            return Verdict(rule.name, "pass")
    failures, errors = [], []
    for check in rule.body.checks:
        try:
            if not scope.value(check.expression, variables, bool):
                failures.append(_message(check, variables, scope))
        except cel.CelError as error:
            errors.append(_malformed(error) if rule.spec.pack else _no_answer(check, error))
    result: Literal["pass", "fail", "error"] = "fail" if failures else "error" if errors else "pass"
    return Verdict(rule.name, result, tuple(dict.fromkeys(failures + errors)))


def _message(check: Check, variables: cel.Variables, scope: cel.Scope) -> str:
    """As in the API server, a message expression with no usable answer gives way to the plain message."""
    if check.message_expression:
        with contextlib.suppress(cel.CelError):
            text = scope.value(check.message_expression, variables, str).strip()
            if text and "\n" not in text and len(text.encode()) <= _MAX_MESSAGE_BYTES:
                return text
    return check.message


def _malformed(error: cel.CelError) -> str:
    return f"The object is not shaped as its kind demands ({str(error)[:300]}). Correct it."


def _no_answer(check: Check, error: cel.CelError) -> str:
    expression = " ".join(check.expression.split())
    shown = expression if len(expression) <= 100 else f"{expression[:100]}…"
    advice = " Guard a field that may be absent with has() or `.?`." if "not found in map" in str(error) else ""
    return f"`{shown}` has no answer for this object ({str(error)[:300]}).{advice}"


def _judge_signatures(rule: Rule, scope: cel.Scope, verify: Verify | None) -> Verdict:
    params = rule.spec.params
    pulls = scope.value(images.to_verify(params.registries), rule.body.variables, list)
    if verify is None or params.public_key is None:
        return Verdict(rule.name, "error", ("Signatures cannot be checked here, as that needs the registry.",))
    causes = {image: verify(image, params.public_key) for image in dict.fromkeys(image for _, image in pulls)}
    messages = tuple(
        f"No good signature was found for {where}: {causes[image].rstrip('.')}. Sign the image with the policy's key."
        for where, image in pulls
        if causes[image]
    )
    return Verdict(rule.name, "fail" if messages else "pass", messages)
