from typing import NamedTuple

import pytest

from pilotage import cel
from pilotage.kube.health import assess


class Expression(NamedTuple):
    api_version: str = "example.com/v1"
    kind: str = "Database"
    namespace: str | None = None
    current: str | None = "status.instances > 0"
    failed: str | None = "status.phase == 'Failed'"


def database(**status):
    metadata = {"name": "db", "namespace": "shop", "generation": 2}
    return {"apiVersion": "example.com/v1", "kind": "Database", "metadata": metadata} | (status and {"status": status})


@pytest.mark.parametrize(
    ("status", "state", "message"),
    [
        ({"instances": 1, "phase": "Up"}, "healthy", ""),
        ({"instances": 1}, "healthy", ""),
        ({"instances": 0, "phase": "Up"}, "progressing", "`status.instances > 0` is false"),
        ({"instances": 1, "phase": "Failed"}, "failed", "`status.phase == 'Failed'` is true"),
        ({"instances": 1, "observedGeneration": 1}, "progressing", "has not seen"),
        ({"phase": "Up"}, "progressing", "has no answer"),
        ({}, "progressing", "has no answer"),
    ],
)
def test_expressions_decide_and_an_error_is_never_true(status, state, message):
    health = assess(database(**status), [Expression()])
    assert health.state == state
    assert message in health.message


@pytest.mark.parametrize(
    ("expression", "state"),
    [
        (Expression(namespace="shop"), "healthy"),
        (Expression(api_version="example.com/v1beta1"), "healthy"),
        (Expression(namespace="other"), "unknown"),
        (Expression(api_version="other.test/v1"), "unknown"),
        (Expression(kind="Cache"), "unknown"),
        (Expression(current=None), "unknown"),
    ],
)
def test_an_expression_judges_only_its_own_objects(expression, state):
    assert assess(database(instances=1), [expression]).state == state


@pytest.mark.parametrize(
    "expression",
    [
        "status.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True')",
        "status.?phase.orValue('').lowerAscii() == 'up' && !has(status.error)",
        "cel.bind(n, status.instances, n > 0.5)",
        "sets.contains(['Up', 'Idle'], [status.phase]) && status.phase.matches('^U')",
    ],
)
def test_expressions_as_flux_users_write_them(expression):
    assert cel.holds(expression, database(instances=1, phase="Up", conditions=[{"type": "Ready", "status": "True"}]))


@pytest.mark.parametrize(
    "expression",
    ["status.phase", "1", "status.?phase", "absent()", "1 / 0 == 1", "status.many.all(a, status.many.all(b, true))"],
)
def test_whatever_is_not_a_boolean_is_an_error(expression):
    with pytest.raises(cel.CelError):
        cel.holds(expression, database(phase="Up", many=list(range(200))))


@pytest.mark.parametrize("expression", ["", "status.ready ==", "(" * 500 + "true" + ")" * 500], ids=range(3))
def test_bad_syntax_is_found_with_no_object(expression):
    with pytest.raises(cel.CelError, match=r"Syntax error|recursion limit"):
        cel.check(expression)
