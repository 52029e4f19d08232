import re

import pytest

from pilotage.policy import PolicyError
from pilotage.policy.module import load_module

HEAD = """\
from datetime import datetime, timedelta
from pilotage.policy import Capability, Settings
def f(request): pass
def tick(): pass
rules = Capability("rules"); pods = rules.when("Pod")
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "restores-the-path")

    def load(text, head=HEAD):
        (tmp_path / "House_Rules.py").write_text(head + text)
        return load_module(tmp_path / "House_Rules.py")

    return load


def test_a_module_has_its_capabilities_in_order_and_its_files_name(load):
    module = load("again = rules\nbefore = Capability('before')")
    assert (module.name, [each.name for each in module.capabilities]) == ("house-rules", ["rules", "before"])


def test_an_edit_is_seen_at_once(load):
    assert [load(f"settings = Settings(name='{name}')").name for name in "ab"] == ["a", "b"]


def test_it_may_import_from_its_own_folder(load, tmp_path):
    (tmp_path / "house_extras.py").write_text("from pilotage.policy import Capability\nextra = Capability('extra')")
    assert load("from house_extras import extra").capabilities[-1].name == "extra"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("pods.validate(f)", "it names no event"),
        ("pods.deleted().with_deletion_timestamp().mutate(f)", "an object has a deletion timestamp only in an update"),
        ("pods.deleted().finalize(f)", "a finalizer must be added before its object is deleted"),
        ("rules.when('Scale').reconcile(f)", "no Scale is ever stored"),
        ("rules.when('Node').in_namespace('a').watch(f)", "a Node is in no namespace"),
        ("rules.namespaces = ['a']; rules.when('Node').watch(f)", "a Node is in no namespace"),
        ("rules.namespaces = ['a']; pods.in_namespace('a', 'b').watch(f)", "the namespace b is not one of its"),
        ("rules.namespaces = ['a']; pods.in_namespace_regex('^b').watch(f)", "each of its capability's namespaces is"),
        ("s = Settings(ignored_namespaces=['a']); pods.in_namespace('a').watch(f)", "the module ignores the namespace"),
        ("s = Settings(ignored_labels={'a': None}); pods.with_label('a').watch(f)", "the module ignores objects with"),
        ("pods.in_namespace('a').not_in_namespace('a').watch(f)", "its other filters leave out the namespace a"),
        ("pods.with_name('a').with_name_regex('b').watch(f)", "none of its names matches its name pattern"),
        ("pods.with_label('a', '1').with_label('a', '2').watch(f)", "it asks for two values of the label a"),
    ],
)
def test_a_binding_that_can_never_match_is_an_error(load, text, why):
    with pytest.raises(PolicyError, match=re.escape(f"rules/f can never match: {why}")):
        load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rules.when('Deploymnet')", "Kubernetes has no kind 'Deploymnet'. Did you mean 'Deployment'?"),
        ("rules.when('Gizmo')", "Kubernetes has no kind 'Gizmo'. Give a custom kind's `group`."),
        ("rules.when('Deployment', group='batch')", "Deployment is not in the group 'batch'"),
        ("rules.when('Deployment', group='apps/v1')", "The group 'apps/v1' holds a version"),
        ("rules.when('Pod', version='v2')", "Pod has no version v2"),
        ("Capability('My Rules')", "The capability's name 'My Rules' is not a DNS label. Write it like 'my-rules'."),
        ("Capability('a', namespaces='shop')", "The namespaces of a must be a list"),
        ("pods.in_namespace(['a'])", "A filter takes one or more names"),
        ("pods.with_name_regex('^(?!kube-)')", "'^(?!kube-)' is not a regular expression that RE2 reads"),
        ("pods.with_label({'a': '1'})", "A label or an annotation is given as a key"),
        ("pods.with_annotation('a', True)", "A label or an annotation is given as a key"),
        ("pods.ordered_by('name')", "ordered_by takes one of"),
        ("pods.watch(tick)", "tick must take one argument"),
        ("pods.watch(lambda event: (yield))", "<lambda> must be a plain function"),
        ("pods.validate('f')", "An action takes a function"),
        ("rules.cluster", "rules has no cluster here"),
        ("Settings(on_error='deny')", "on_error must be one of: reject, audit, ignore."),
        ("Settings(timeout=31)", "timeout must be from 1 to 30 seconds"),
        ("Settings(ignored_namespaces='a')", "ignored_namespaces must be a list"),
        ("rules.schedule()(tick)", "The schedule tick needs either `every` or `cron`."),
        ("rules.schedule(every=60)(tick)", "The schedule tick needs `every` as a timedelta of at least a second."),
        ("rules.schedule(cron='61 * * * *')(tick)", "The schedule tick never comes: Bad minute"),
        ("rules.schedule(cron='* * * * *', timezone='Mars')(tick)", "The schedule tick never comes: No time zone"),
        ("rules.schedule(cron='* * * * *', start=datetime(2030, 1, 1))(tick)", "The start of the schedule tick has no"),
        ("rules.schedule(cron='* * * * *', completions=0)(tick)", "The schedule tick needs at least one completion"),
        ("[rules.schedule(cron='* * * * *')(tick) for _ in 'ab']", "rules has two schedules called tick"),
        ("import nowhere", "ModuleNotFoundError: No module named 'nowhere'"),
        ("raise SystemExit(0)", "SystemExit: 0"),
        ("def (", "invalid syntax"),
    ],
)
def test_a_mistake_is_told_with_its_line(load, text, message):
    with pytest.raises(PolicyError, match=re.escape(f"House_Rules.py, line 6: {message}")):
        load(text)


def test_an_async_validator_is_refused_as_it_would_allow_everything(load):
    with pytest.raises(PolicyError, match="check must be a plain function"):
        load("@pods.created().validate\nasync def check(request): request.deny()")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no capability at its top level"),
        (HEAD + "twin = Capability('rules')", "There are two capabilities called rules"),
        (HEAD + "a, b = Settings(), Settings()", "has more than one Settings"),
    ],
)
def test_a_module_of_the_wrong_shape_is_refused(load, text, message):
    with pytest.raises(PolicyError, match=message):
        load(text, head="")
