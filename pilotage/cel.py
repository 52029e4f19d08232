"""CEL expressions over plain JSON. This is the only module that knows the library, which is not yet at 1.0.

The library returns most errors as values, and every one of its values is truthy. Here an answer is a real `bool` or an
exception, so an error can never pass for true.

Health checks use Flux's dialect, and rules use that of a ValidatingAdmissionPolicy.
"""

import functools
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from cel_expr_python import cel

from pilotage.cel_functions import FUNCTIONS
from pilotage.errors import PilotageError

_EXTENSIONS = "optional strings bindings lists math encoders sets two-var-comprehensions regex"
_STATUS_CODES = re.compile(r"^[A-Z_]+: (ERROR: <input>:)?| \[[A-Z_]+\]$")

# What the API server has too, so that a rule which passes the check can be installed.
_RULE_EXTENSIONS = ("optional", "strings, version: 2", "sets", "two-var-comprehensions")
# Strings and comments come first, so that nothing in them is taken for a variable.
_TOKENS = re.compile(
    r"""//[^\n]*|\b[bB]?[rR](?P<raw>'''|\"\"\"|'|").*?(?:(?P=raw)|\Z)"""
    r"""|(?P<quote>'''|\"\"\"|'|")(?:\\.?|[^\\])*?(?:(?P=quote)|\Z)"""
    r"|(?<![\w.])variables\s*\.\s*(?P<variable>\w+)",
    re.DOTALL,
)
_TAKES_A_PATTERN = re.compile(r"\.(matches|find|findAll)\(\s*$")
_UNDECLARED = re.compile(r"undeclared reference to '(\w*)[^']*' \(in container ''\)")
_TYPES = {
    bool: cel.Type.BOOL,
    bytes: cel.Type.BYTES,
    dict: cel.Type.MAP,
    float: cel.Type.DOUBLE,
    int: cel.Type.INT,
    list: cel.Type.LIST,
    object: cel.Type.DYN,
    str: cel.Type.STRING,
}
_RESULTS: dict[type, str] = {bool: "true or false", str: "text", list: "a list"}

T = TypeVar("T")
# Names and expressions, in order. Each is read as `variables.NAME`, and worked out only if it is needed.
Variables = tuple[tuple[str, str], ...]


class CelError(PilotageError):
    """An expression that cannot be read, or that has no answer for these variables."""


def check(expression: str) -> None:
    """Raise unless the syntax is right. Names are not checked, as they depend on the object."""
    _compile(expression)


def holds(expression: str, variables: Mapping[str, Any]) -> bool:
    program = _compile(expression)
    try:
        result = program.eval(_environment().Activation(dict(variables)))
        kind, value = result.type(), result.value()
    except RuntimeError as error:
        raise CelError(_plain(error)) from None
    if kind == cel.Type.ERROR:
        raise CelError(_plain(value))
    if not isinstance(value, bool):
        raise CelError("the result is neither true nor false")
    return value


def check_rule(expression: str, variables: Variables, result: type | None) -> None:
    """Raise unless the syntax, the names and the types are right, as far as they can be known without an object."""
    known = dict(variables)
    patterns = []

    def stand_in(token: re.Match[str]) -> str:
        if token["variable"] and token["variable"] not in known:
            raise CelError(f"no variable '{token['variable']}' is defined above it")
        is_whole_argument = expression[token.end() :].lstrip().startswith((")", ","))
        if (
            (token["quote"] or token["raw"])
            and is_whole_argument
            and _TAKES_A_PATTERN.search(expression, 0, token.start())
        ):
            patterns.append(token[0])
        return "dyn(0)".ljust(len(token[0])) if token["variable"] else token[0]

    # Alone first, so that an error's line and column are those of the text as it was written.
    _compile_checked(_rule_environment(), _TOKENS.sub(stand_in, expression))
    for pattern in patterns:
        Scope(None, None).value(f"''.matches({pattern})", (), bool)
    given = _compile_rule(expression, variables).return_type()
    if result and given not in (_TYPES[result], cel.Type.DYN):
        raise CelError(f"it must give {_RESULTS[result]}, not {given.name().lower()}")


def is_sure_to_give(expression: str, variables: Variables, result: type) -> bool:
    return bool(_compile_rule(expression, variables).return_type() == _TYPES[result])


class Scope:
    """An object, and what it was before, for any number of rules to read."""

    def __init__(self, new: Any, old: Any) -> None:
        self._activation = _rule_environment("bindings").Activation({"object": new, "oldObject": old})

    def value(self, expression: str, variables: Variables, result: type[T]) -> T:
        try:
            answer = _compile_rule(expression, variables).eval(self._activation)
            value = answer.plain_value()
        except RuntimeError as error:
            raise CelError(_plain(error)) from None
        if type(value) is not bool and answer.type() == cel.Type.ERROR:
            raise CelError(_plain(value))
        if not isinstance(value, result):
            raise CelError(f"the result is not {_RESULTS[result]}")
        return value


@functools.cache
def _rule_environment(*more: str) -> cel.Env:
    overloads: dict[str, list[cel.Overload]] = {}
    for index, each in enumerate(FUNCTIONS):
        parameters = [_TYPES[parameter] for parameter in each.parameters]
        overload = cel.Overload(f"kubernetes_{index}", _TYPES[each.result], parameters, each.is_member, each.run)
        overloads.setdefault(each.name, []).append(overload)
    extensions = "".join(f"- {{name: {name}}}\n" for name in (*_RULE_EXTENSIONS, *more))
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(f"extensions:\n{extensions}"),
        variables={"object": cel.Type.DYN, "oldObject": cel.Type.DYN},
        # Only an extension may add overloads to a function that the library has, such as indexOf.
        extensions=[cel.CelExtension("kubernetes", [cel.FunctionDecl(*each) for each in overloads.items()])],
    )


@functools.lru_cache(maxsize=4096)
def _compile_rule(expression: str, variables: Variables) -> cel.Expression:
    """An activation cannot compute a value on demand, so variables become `cel.bind`s, which do."""

    def renamed(text: str) -> str:
        return _TOKENS.sub(lambda token: f"variables_{token['variable']}" if token["variable"] else token[0], text)

    text = renamed(expression)
    for name, value in reversed(variables):
        if f"variables_{name}" in text:
            text = f"cel.bind(variables_{name}, {renamed(value)}\n, {text}\n)"
    return _compile_checked(_rule_environment("bindings"), text)


def _compile_checked(environment: cel.Env, text: str) -> cel.Expression:
    try:
        return environment.compile(text.encode(errors="replace").decode())
    except RuntimeError as error:
        advice = r"'\1' is not known; a rule has object, oldObject, variables.NAME and Kubernetes' functions"
        raise CelError(_UNDECLARED.sub(advice, _plain(error))) from None


@functools.cache
def _environment() -> cel.Env:
    extensions = "".join(f"- name: {name}\n" for name in _EXTENSIONS.split())
    return cel.NewEnv(config=cel.NewEnvConfigFromYaml(f"extensions:\n{extensions}"))


@functools.lru_cache(maxsize=1024)
def _compile(expression: str) -> cel.Expression:
    try:
        return _environment().compile(expression.encode(errors="replace").decode(), disable_check=True)
    except RuntimeError as error:
        raise CelError(_plain(error)) from None


def _plain(problem: object) -> str:
    return _STATUS_CODES.sub("", str(problem).partition("\n")[0])
