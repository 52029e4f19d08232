"""The webhook, for ASGI: AdmissionReview v1, health and metrics. No path is logged, as it holds the token."""

import hmac
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

import orjson
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from pilotage.objects import Manifest, dig
from pilotage.policy.admission import MalformedError, Review, Stage
from pilotage.policy.module import Module
from pilotage.policy.runtime import metrics
from pilotage.policy.runtime.calling import Callers
from pilotage.policy.runtime.modes_file import ModesFile

# An update carries two objects, and the API server takes 3 MiB for each.
MAX_BODY_BYTES = 8 * 2**20
MOST_THREADS = 64
# Of the timeout, so that the answer still reaches an API server that waits just that long.
CALLBACKS_SHARE = 0.9

_API_VERSION = "admission.k8s.io/v1"
_STAGES: dict[str, Stage] = {"mutate": "mutate", "validate": "validate"}

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]


class _Reply(NamedTuple):
    status: int
    body: bytes
    type: str = "application/json"


_HEALTHY = _Reply(200, b"ok\n", "text/plain")
_STUCK = _Reply(503, b"Every thread is held by a callback that ran out of time.\n", "text/plain")


class Webhook:
    def __init__(self, module: Module, token: str, modes: ModesFile) -> None:
        self._module, self._token, self._modes = module, token.encode(), modes
        self._callers = Callers(MOST_THREADS)
        self._has_hooks = bool(module.settings.before or module.settings.after)

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        status, body, content_type = await self._reply(scope, receive)
        headers = [(b"content-type", content_type.encode()), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _reply(self, scope: Mapping[str, Any], receive: Receive) -> _Reply:
        route, _, token = scope["path"].removeprefix("/").partition("/")
        if (scope["method"], route, token) == ("GET", "healthz", ""):
            return _STUCK if self._callers.are_stuck else _HEALTHY
        if (scope["method"], route, token) == ("GET", "metrics", ""):
            return _Reply(200, generate_latest(), CONTENT_TYPE_LATEST)
        if route not in _STAGES:
            return _Reply(404, b"There is no such route.\n", "text/plain")
        if not hmac.compare_digest(token.encode(errors="replace"), self._token):
            return _refusal("token", 401, "The path has the wrong token.")
        if scope["method"] != "POST":
            return _refusal("method", 405, "A review is sent with POST.")
        if (body := await _body(scope, receive)) is None:
            return _refusal("size", 413, f"The review is larger than {MAX_BODY_BYTES // 2**20} MiB.")
        return await self._review(_STAGES[route], body)

    async def _review(self, stage: Stage, body: bytes) -> _Reply:
        try:
            document = orjson.loads(body)
        except orjson.JSONDecodeError:
            return _refusal("malformed", 400, "The review is not JSON, or is nested too deeply.")
        if not isinstance(uid := dig(document, "request", "uid"), str) or not uid:
            return _refusal("malformed", 400, "The review has no request with a uid.")
        try:
            if document.get("apiVersion") != _API_VERSION:
                raise MalformedError(f"its apiVersion is not {_API_VERSION}")
            review = Review(self._module, stage, document["request"], self._modes.current)
        except MalformedError as error:
            return _refusal("malformed", 400, f"The review cannot be read: {error}.", uid)
        return _Reply(200, _wrapped(await self._run(review) if review.bindings or self._has_hooks else review.run()))

    async def _run(self, review: Review) -> Manifest:
        seconds = self._module.settings.timeout * CALLBACKS_SHARE
        try:
            response = await self._callers.call(review.run, seconds)
        except TimeoutError:
            response = review.timed_out(seconds)
        for binding, result, took in review.outcomes:
            metrics.count_call(binding.capability.name, binding.name, binding.action, result, took)
        return response


async def _body(scope: Mapping[str, Any], receive: Receive) -> bytes | None:
    """Return None as soon as it is known to be too large."""
    if any(name == b"content-length" and int(value) > MAX_BODY_BYTES for name, value in scope["headers"]):
        return None
    chunks, size = [], 0
    while True:
        message = await receive()
        chunks.append(message.get("body", b""))
        if (size := size + len(chunks[-1])) > MAX_BODY_BYTES:
            return None
        if not message.get("more_body"):
            return b"".join(chunks)


def _refusal(cause: str, code: int, message: str, uid: str = "") -> _Reply:
    """The API server takes a denial only with a 200 and its own uid. Anything else is left to its failure policy."""
    metrics.REFUSED.labels(cause).inc()
    response = {"uid": uid, "allowed": False, "status": {"code": code, "message": message}}
    return _Reply(200 if uid else code, _wrapped(response))


def _wrapped(response: Manifest) -> bytes:
    return orjson.dumps({"apiVersion": _API_VERSION, "kind": "AdmissionReview", "response": response})
