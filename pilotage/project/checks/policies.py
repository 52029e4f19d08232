"""What a policy's fields must be to one another, and whether its expressions compile."""

from collections.abc import Iterator
from textwrap import shorten

from pilotage import cel
from pilotage.objects import NAMESPACE, POD, TEMPLATE_PATHS
from pilotage.project.checks.common import check_unique
from pilotage.project.places import Fields, Place
from pilotage.project.problems import Problem, suggest
from pilotage.project.rule_kinds import read_kind
from pilotage.project.schema.policy import PACK_TAKES, PolicySpec


def check_policy(spec: PolicySpec, place: Place) -> Iterator[Problem]:
    """`place` is that of the spec."""
    yield from _check_match(spec, place.at("match"))
    if spec.pack:
        yield from _check_pack(spec, spec.pack, place)
        return
    if not spec.validations and not place.at("validations").damaged and not place.at("pack").damaged:
        yield place.error("This policy checks nothing. Give it `validations`, or name a ready-made rule in `pack`.")
    elif _given(place.at("params")) and not place.at("pack").damaged:
        yield place.at("params").error("`params` are for a rule of the pack. Remove them, or use `variables`.")
    if not place.at("variables").lost_items:
        yield from _check_expressions(spec, place)


def _check_match(spec: PolicySpec, place: Place) -> Iterator[Problem]:
    match, takes = spec.match, PACK_TAKES.get(spec.pack or "")
    for_pods = takes is not None and takes.for_pods
    needs_kinds = not for_pods and bool(takes or spec.validations)
    if needs_kinds and not match.kinds and not place.at("kinds").damaged:
        yield place.error("This policy applies to no kind. Add `match: {kinds: [Pod]}`, with the kinds that you mean.")
    for text, at in place.at("kinds").each(match.kinds):
        kind = read_kind(text)
        if for_pods and kind.key != POD and kind.key not in TEMPLATE_PATHS:
            yield at.error(f"{spec.pack} checks Pods and Kubernetes' own workloads, and {text} is neither. Remove it.")
        elif match.namespaces and kind.namespaced is False and kind.key != NAMESPACE:
            yield at.error(f"A {text} is in no namespace, so it can never match. Remove it, or `namespaces`.")
    for namespace, at in place.at("namespaces").each(match.namespaces):
        if namespace in match.exclude_namespaces:
            yield at.error(f"The namespace {namespace} is in `exclude_namespaces` too. Keep it in one of the two.")
    # Left out like other empty values, it would widen the match with no word said.
    if isinstance(labels := place.at("labels").data, Fields):
        for key in labels.lines.keys() - labels.keys() - labels.cut:
            yield place.at("labels", key).error(f"The label {key} has no value. Give the one to match.")


def _check_pack(spec: PolicySpec, name: str, place: Place) -> Iterator[Problem]:
    if name not in PACK_TAKES:
        advice = suggest(name[:100], PACK_TAKES, f"Use one of: {', '.join(PACK_TAKES)}.")
        yield place.at("pack").error(f"The pack has no rule '{name[:100]}'. {advice}")
        return
    for key in ("validations", "variables"):
        if getattr(spec, key):
            yield place.at(key).error(f"A policy with `pack` has no `{key}`. Move them to a policy of their own.")
    takes, params = PACK_TAKES[name], place.at("params")
    known = takes.required + takes.optional
    for key in _given(params):
        if key not in known:
            advice = suggest(key, known, f"It takes: {', '.join(known)}." if known else "Remove it.")
            yield params.at(key).error(f"{name} has no parameter '{key}'. {advice}")
    for key in takes.required:
        if not getattr(spec.params, key) and not params.at(key).damaged:
            yield (params.at(key) if params.data else place.at("pack")).error(f"{name} needs `params.{key}`. Add it.")


def _given(params: Place) -> list[str]:
    return [key for key, value in (params.data or {}).items() if value]


def _check_expressions(spec: PolicySpec, place: Place) -> Iterator[Problem]:
    placed = place.at("variables").each(spec.variables)
    yield from check_unique("variable", ((each.name, at) for each, at in placed))
    above: cel.Variables = ()
    for variable, at in placed:
        problems = list(_check_expression(variable.expression, above, None, at.at("expression")))
        yield from problems
        # A stand-in keeps one fault from being reported again at each use.
        above += ((variable.name, "dyn(0)" if problems else variable.expression),)
    for validation, at in place.at("validations").each(spec.validations):
        yield from _check_expression(validation.expression, above, bool, at.at("expression"))
        if validation.message_expression:
            yield from _check_expression(validation.message_expression, above, str, at.at("message_expression"))


def _check_expression(expression: str, above: cel.Variables, result: type | None, place: Place) -> Iterator[Problem]:
    try:
        cel.check_rule(expression, above, result)
    except cel.CelError as error:
        yield place.error(
            f"The expression `{shorten(expression, 60, placeholder='…')}` is not valid CEL ({error}). Correct it."
        )
