"""Calling a watcher's callback: counted, and logged with no more than the name of what it was handling."""

import copy
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from pilotage.objects import Manifest
from pilotage.policy.capability import Binding
from pilotage.policy.events import Event, PermanentError
from pilotage.policy.failures import report_failure
from pilotage.policy.runtime import metrics

Result = Literal["done", "unfinished", "failed", "given_up"]


def call(
    capability: str, policy: str, action: str, callback: Callable[[], object], obj: Manifest | None = None
) -> Result:
    started = time.perf_counter()
    result: Result
    try:
        result = "unfinished" if callback() is False and action == "finalize" else "done"
    except (Exception, SystemExit) as error:
        report_failure(error, f"{capability}/{policy}", obj)
        result = "given_up" if isinstance(error, PermanentError) else "failed"
    metrics.count_call(capability, policy, action, result, time.perf_counter() - started)
    return result


def call_binding(binding: Binding, event: Event) -> Result:
    own = replace(event, object=copy.deepcopy(event.object))
    return call(binding.capability.name, binding.name, binding.action, partial(binding.callback, own), event.object)
