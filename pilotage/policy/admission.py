"""Answering one admission request with a module's mutations or its validators."""

import base64
import logging
import time
from typing import Any, Literal, NamedTuple

import orjson

from pilotage.errors import PilotageError, unexpected
from pilotage.objects import Manifest
from pilotage.policy import store
from pilotage.policy.capability import Binding
from pilotage.policy.matching import metadata_of
from pilotage.policy.module import Module
from pilotage.policy.patches import json_patch
from pilotage.policy.request import Denial, Request

log = logging.getLogger(__name__)

Stage = Literal["mutate", "validate"]
Result = Literal["allowed", "changed", "denied", "failed", "timed_out"]

MAX_WARNING_CHARACTERS = 4096
MAX_ERROR_CHARACTERS = 300

# What the API server itself changes along with any update.
_BOOKKEEPING = ("finalizers", "managedFields", "resourceVersion", "generation")


class MalformedError(PilotageError):
    """A request that is not as the API server sends it. Its message is a clause."""


class Outcome(NamedTuple):
    binding: Binding
    result: Result
    seconds: float


class Review:
    """Making it only matches, and is quick. `run` calls the users' code."""

    def __init__(self, module: Module, stage: Stage, request: Manifest) -> None:
        self._module, self._stage, self._request = module, stage, request
        self._received = _subject(request)
        try:
            self._json = orjson.dumps(self._received)
        except orjson.JSONEncodeError:
            raise MalformedError("its object is nested too deeply") from None
        self._denials: list[Denial] = []
        self._warnings: list[str] = []
        self._audit: dict[str, str] = {}
        self.outcomes: list[Outcome] = []
        self.running: Binding | None = None
        self.bindings = self._matching()

    def run(self) -> Manifest:
        """Return the response."""
        settings, result = self._module.settings, self._json
        reset = store.dry_run.set(bool(self._request.get("dryRun")))
        try:
            self._hook("before", settings.before)
            for binding in self.bindings:
                if self._denials and self._stage == "mutate":
                    break
                self.running = binding
                result = self._call(binding, result)
            self.running = None
            response = self._response(result)
            self._hook("after", settings.after, response)
            return response
        finally:
            store.dry_run.reset(reset)

    def timed_out(self) -> Manifest:
        """Return the response for a run that has not ended. Its denials stand, and its edits are dropped."""
        late = Review(self._module, self._stage, self._request)
        late._denials, late._warnings, late._audit = [*self._denials], [*self._warnings], {**self._audit}
        late._fail(str(self.running or "A hook"), f"ran out of time after {self._module.settings.timeout:g} s")
        return late._response(self._json)

    def _matching(self) -> list[Binding]:
        request, kind, matching = self._request, self._request["kind"], []
        if request["operation"] == "CONNECT":
            return []
        is_release = _only_removes_finalizers(request)
        for binding in self._module.bound_to(*(("mutate", "finalize") if self._stage == "mutate" else ("validate",))):
            own = binding.filters.kind
            if (own.group, own.name) != (kind.get("group") or "", kind["kind"]):
                continue
            if own.version not in ("", kind.get("version")):
                reason = f"its version is not {own.version}"
            elif is_release and not binding.filters.deleting:
                reason = "the update only removes finalizers"
            elif binding.action == "finalize":
                is_live = request["operation"] != "DELETE" and not metadata_of(self._received).get("deletionTimestamp")
                reason = self._module.miss(binding, None, self._received) if is_live else "it is being deleted"
            else:
                reason = self._module.miss(binding, request["operation"], self._received)
            if reason:
                log.debug("%s passes by a %s: %s", binding, own, reason)
            else:
                matching.append(binding)
        return matching

    def _call(self, binding: Binding, before: bytes) -> bytes:
        """Each callback works on a copy, which takes the object's place only if all went well."""
        request, started = Request(self._request, orjson.loads(before)), time.perf_counter()
        after = before
        result: Result = "allowed"
        try:
            if binding.action == "finalize":
                _add_finalizer(request.object, self._module.finalizer_of(binding.capability))
            elif binding.callback(request) is False and binding.action == "validate":
                raise TypeError("returning False denies nothing. Call request.deny")
            if binding.action != "validate":
                after = _serialised(request.object)
        except (Exception, SystemExit) as error:
            result = "failed"
            self._fail(str(binding), self._explained(error, binding))
        self._warnings += request.warnings
        self._denials += (Denial(message or f"denied by {binding}", code) for message, code in request.denials)
        if result != "failed":
            result = "denied" if request.denials else "allowed" if after == before else "changed"
        self.outcomes.append(Outcome(binding, result, time.perf_counter() - started))
        return after

    def _hook(self, name: str, hook: Any, *arguments: Manifest) -> None:
        """A hook only looks on, so one that fails decides nothing."""
        try:
            if hook:
                hook(*orjson.loads(orjson.dumps([self._request, *arguments])))
        except (Exception, SystemExit) as error:
            unexpected(error, f"The hook `{name}`")

    def _explained(self, error: BaseException, binding: Binding) -> str:
        """An error's text may quote what the callback handled: a Secret, or a value from the store."""
        unexpected(error, binding)
        if isinstance(error, PilotageError):
            return f"failed: {error}"[:MAX_ERROR_CHARACTERS]
        is_private = self._request["kind"]["kind"] == "Secret" or binding.capability.store.is_in_use
        return f"failed with {type(error).__name__}" + ("" if is_private else f": {error}"[:MAX_ERROR_CHARACTERS])

    def _fail(self, who: str, what: str) -> None:
        mode, text = self._module.settings.on_error, f"{who} {what}"
        if mode == "reject":
            self._denials.append(Denial(text, 500))
            return
        self._warnings.append(text)
        if mode == "audit":
            self._audit[f"error-{len(self._audit) + 1}"] = _clean(text)

    def _response(self, result: bytes) -> Manifest:
        response: Manifest = {"uid": self._request["uid"], "allowed": not self._denials}
        if self._denials:
            message = _clean("; ".join(dict.fromkeys(each.message for each in self._denials)))
            response["status"] = {"code": self._denials[0].code, "message": message}
        elif patch := self._patch(result):
            response |= {"patchType": "JSONPatch", "patch": base64.b64encode(orjson.dumps(patch)).decode()}
        if self._warnings:
            response["warnings"] = _within_limit(self._warnings)
        if self._audit:
            response["auditAnnotations"] = self._audit
        return response

    def _patch(self, result: bytes) -> list[Manifest]:
        is_changed = result != self._json and self._request["operation"] != "DELETE"
        return list(json_patch(self._received, orjson.loads(result))) if is_changed else []


def _subject(request: Manifest) -> Manifest:
    """Return the object that a request is about, once the request is known to be whole."""
    kind, operation = request.get("kind"), request.get("operation")
    if not (isinstance(kind, dict) and isinstance(kind.get("kind"), str)):
        raise MalformedError("its request has no kind")
    if operation not in ("CREATE", "UPDATE", "DELETE", "CONNECT"):
        raise MalformedError("its request has no operation")
    field = "oldObject" if operation == "DELETE" else "object"
    if not isinstance(subject := request.get(field) or ({} if operation == "CONNECT" else None), dict):
        raise MalformedError(f"its request has no {field}")
    return subject


def _only_removes_finalizers(request: Manifest) -> bool:
    """Refusing that would keep an object that broke a rule before the rule came from ever being deleted."""
    new, old = request.get("object"), request.get("oldObject")
    if request["operation"] != "UPDATE" or not (isinstance(new, dict) and isinstance(old, dict)):
        return False
    kept, had = (metadata_of(each).get("finalizers") or [] for each in (new, old))
    if not (isinstance(kept, list) and isinstance(had, list) and len(kept) < len(had) and all(x in had for x in kept)):
        return False
    blank = dict.fromkeys(_BOOKKEEPING)
    return bool(new | {"metadata": metadata_of(new) | blank} == old | {"metadata": metadata_of(old) | blank})


def _add_finalizer(manifest: Manifest, finalizer: str) -> None:
    present = manifest["metadata"].get("finalizers") or []
    if finalizer not in present:
        manifest["metadata"]["finalizers"] = [*present, finalizer]


def _serialised(manifest: object) -> bytes:
    if not isinstance(manifest, dict):
        raise TypeError("request.object must stay a dict")
    return orjson.dumps(manifest)


def _clean(text: str) -> str:
    return text.encode(errors="replace").decode()


def _within_limit(warnings: list[str]) -> list[str]:
    """The API server passes on only so much, and drops a warning that holds a control character."""
    kept, left = [], MAX_WARNING_CHARACTERS
    for warning in dict.fromkeys(warnings):
        if left > 0:
            kept.append(" ".join("".join(each if each.isprintable() else " " for each in warning).split())[:left])
            left -= len(kept[-1])
    return kept
