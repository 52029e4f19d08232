"""Kubernetes' CEL functions give here what they give in the API server."""

import json

import pytest

from pilotage.policy.modes import Mode
from pilotage.policy.rules import evaluate
from tests.policy.rules.builders import config_map, verdict

TRUE = [
    "quantity('1') == quantity('1000m') && quantity('1Ki') == quantity('1024') && quantity('1e3') == quantity('1k')",
    "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('100m').isLessThan(quantity('.5'))",
    "!quantity('1').isLessThan(quantity('1')) && !quantity('1').isGreaterThan(quantity('+1.'))",
    "[quantity('1E'), quantity('1P'), quantity('1u')].map(q, q.compareTo(quantity('1e15'))) == [1, 0, -1]",
    "quantity('50k').add(20).sub(quantity('1k')).add(quantity('1')).sub(1).asInteger() == 49020",
    "quantity('1500m').asApproximateFloat() == 1.5 && quantity('2').asApproximateFloat() > 1",
    "quantity('2Mi').isInteger() && !quantity('1.5').isInteger() && !quantity('1e30').isInteger()",
    "quantity('0.1n') == quantity('1n') && quantity('16Ei') == quantity('8Ei')",
    "sign(quantity('-1')) == -1 && sign(quantity('0')) == 0",
    "isQuantity('1.5Gi') && !['', '1K', '1 Gi', '1GiB', '1,5', 'one'].exists(text, isQuantity(text))",
    "'abc 123 45'.find('[0-9]+') == '123' && 'abc'.find('[0-9]+') == ''",
    "'é1 22 333'.findAll('[0-9]+') == ['1', '22', '333'] && '1 2 3'.findAll('([0-9])', 2) == ['1', '2']",
    "'ab'.findAll('a*') == ['a', ''] && 'a'.findAll('a', 0) == [] && 'aa'.findAll('a', -1) == ['a', 'a']",
    "[1, 2].sum() == 3 && [0.5, 1.0].sum() == 1.5 && [1].filter(n, n > 1).sum() == 0",
    "[2, 1, 3].min() == 1 && ['a', 'c', 'b'].max() == 'c'",
    "[1, 1, 2].isSorted() && !['b', 'a'].isSorted()",
    "[1, 2, 2].indexOf(2) == 1 && [1, 2, 2].lastIndexOf(2) == 2 && ['a'].indexOf('b') == -1",
    "'abcb'.indexOf('b') == 1 && object.data.key.lastIndexOf('u') == 3",
    "isURL('https://a.example/b') && isURL('/path') && !['a/b', '', 'https://a:b/'].exists(text, isURL(text))",
    "[url('https://me@A.example:8443/a b?k=1&k=2&e=')].all(u, u.getScheme() == 'https'"
    " && u.getHost() == 'A.example:8443' && u.getHostname() == 'A.example' && u.getPort() == '8443'"
    " && u.getEscapedPath() == '/a%20b' && u.getQuery() == {'k': ['1', '2'], 'e': ['']})",
    "url('https://[::1]/').getHostname() == '::1' && url('https://[::1]/').getPort() == ''",
    "sets.contains([1, 2], [1]) && {'a': 1}.all(k, v, v == 1)",
    "'%s has %d'.format(['a', 1]) == 'a has 1' && 'A,b'.lowerAscii().split(',').join('-') == 'a-b'",
]
WITHOUT_ANSWER = [
    "quantity(object.data.key) == quantity('1')",
    "quantity('1.5').asInteger() == 1",
    "[1].filter(n, n > 1).min() == 0",
    "object.data.key.find(object.data.key + '(') == ''",
    "url(object.data.key).getHost() == ''",
    "object.data.absent == ''",
]


def spec(expressions, namespace="shop"):
    match = {"kinds": ["ConfigMap"], "namespaces": [namespace]}
    return json.dumps({"match": match, "validations": [{"expression": each} for each in expressions]})


def test_the_api_server_agrees(api_server):
    true, unanswered = api_server.rule(spec(TRUE, "HERE"), "true"), api_server.rule(spec(WITHOUT_ANSWER, "HERE"))
    api_server.install([true, unanswered], Mode.WARN)
    answer = api_server.send("POST", config_map(namespace=api_server.namespace))
    passed, errors = evaluate([true, unanswered], answer.body)
    assert (passed.result, passed.messages, answer.warnings_of(true)) == ("pass", (), ())
    assert (errors.result, len(errors.messages)) == ("error", len(WITHOUT_ANSWER))
    assert ["resulted in error" in each for each in answer.warnings_of(unanswered)] == [True] * len(WITHOUT_ANSWER)


@pytest.mark.parametrize("function", ["matches('^(a+)+$')", "find('^(a+)+$') != ''", "findAll('^(a+)+$') != []"])
def test_a_pattern_that_would_backtrack_for_ever_ends(function):
    assert verdict(spec([f"object.data.key.{function}"]), config_map(data={"key": "a" * 5000 + "!"})).result == "fail"


def test_find_all_gives_up_on_a_multitude_of_matches():
    found = verdict(spec(["object.data.key.findAll('a') == []"]), config_map(data={"key": "a" * 500_000}))
    assert found.result == "error"
    assert "too many matches" in found.messages[0]


@pytest.mark.parametrize(
    "expression",
    [
        "object.data.isLessThan(quantity('1'))",
        "object.data.getHost() == ''",
        "dyn(['a']).sum() == 0",
        "dyn([1, 'a']).max() == 1",
    ],
)
def test_a_value_of_another_type_is_an_error(expression):
    assert verdict(spec([expression]), config_map()).result == "error"
