"""Rules' verdicts on many objects. An expression can be made to use up memory, so users' own run in the child."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from pilotage.objects import Manifest, group_kind
from pilotage.policy.child.process import Child, running_child
from pilotage.policy.child.trial import Case
from pilotage.policy.rules import Rule, Verdict, evaluate
from pilotage.policy.rules.evaluation import Verify

TRIAL_SECONDS = 5.0

_OBJECTIONS = ("fail", "error")


def failed_verdicts(
    rules: Sequence[Rule], cases: Mapping[int, Case], child: Callable[[], Child], verify: Verify
) -> Iterator[tuple[int, Verdict]]:
    """Yield the verdicts that fail an object or have no answer, each with its case's number."""
    packed, written = ([each for each in rules if bool(each.spec.pack) is from_pack] for from_pack in (True, False))
    kinds = {kind for rule in written for kind in rule.targets}
    read = {index: each for index, each in cases.items() if group_kind(each.manifest) in kinds}
    with ThreadPoolExecutor(1) as meanwhile:
        answered = meanwhile.submit(list, _in_child(child(), written, read, _OBJECTIONS) if read else ())
        for index, (_, new, old) in cases.items() if packed else ():
            verdicts = evaluate(packed, new, old=old, verify=verify)
            yield from ((index, each) for each in verdicts if each.result in _OBJECTIONS)
        yield from answered.result()


def try_out(rule: Rule, manifests: Sequence[Manifest]) -> list[Verdict]:
    """Return a verdict for each object. No registry is asked."""
    if rule.spec.pack:
        return [evaluate([rule], each)[0] for each in manifests]
    cases = dict(enumerate(Case("CREATE", each) for each in manifests))
    with running_child(TRIAL_SECONDS) as child:
        verdicts = dict(_in_child(child, [rule], cases, (*_OBJECTIONS, "pass", "skip")))
    return [verdicts.get(index) or evaluate([rule], each)[0] for index, each in enumerate(manifests)]


def _in_child(
    child: Child, rules: Sequence[Rule], cases: Mapping[int, Case], results: Sequence[str]
) -> Iterator[tuple[int, Verdict]]:
    """If they cannot be run together, each is run alone, so that only the one at fault fails."""
    specs = {each.name: each.spec.model_dump(mode="json", exclude_defaults=True) for each in rules}
    [answer] = child.ask("rules", [{"rules": specs, "results": results}], cases)
    if "failure" not in answer:
        for index, name, result, messages in answer["verdicts"]:
            yield index, Verdict(name, result, tuple(messages))
    elif len(rules) > 1:
        for rule in rules:
            yield from _in_child(child, [rule], cases, results)
    else:
        read = (index for index, each in cases.items() if group_kind(each.manifest) in rules[0].targets)
        yield from ((index, Verdict(rules[0].name, "error", (answer["failure"],))) for index in read)
