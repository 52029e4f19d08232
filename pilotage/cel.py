"""CEL expressions over plain JSON. This is the only module that knows the library, which is not yet at 1.0.

The library returns most errors as values, and every one of its values is truthy. Here an answer is a real `bool` or an
exception, so an error can never pass for true.
"""

import functools
import re
from collections.abc import Mapping
from typing import Any

from cel_expr_python import cel

from pilotage.errors import PilotageError

_EXTENSIONS = "optional strings bindings lists math encoders sets two-var-comprehensions regex"
_STATUS_CODES = re.compile(r"^[A-Z_]+: (ERROR: <input>:)?| \[[A-Z_]+\]$")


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
