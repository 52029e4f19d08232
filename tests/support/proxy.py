"""A TLS proxy on loopback in front of a lab, which records requests and makes faults.

    def test_it_survives(proxy):
        proxy.fail(429, method="PATCH", times=2, headers={"Retry-After": "0"})
        proxy.drop(path="/configmaps/a", after=True)
        proxy.before(lambda request: edit_the_cluster(), method="DELETE")
        ...use proxy.kubeconfig...
        assert proxy.writes == []

A fault meets the requests whose path contains `path`, of that `method` and for which `when(request)` holds: the first
`times` of them, or all with `times=None`. The proxy has the lab's own certificate, so it is the same cluster.
"""

import contextlib
import http.client
import json
import socket
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

_HOP_BY_HOP = {"connection", "content-length", "transfer-encoding", "host"}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict = field(repr=False)
    body: bytes = field(repr=False)

    @property
    def is_write(self):
        """Whether it can change the cluster, as dry-runs and reviews of our own rights cannot."""
        return self.method != "GET" and "dryRun" not in self.query and "/selfsubject" not in self.path

    def json(self):
        return json.loads(self.body)


@dataclass
class _Fault:
    act: Callable
    method: str | None = None
    path: str = ""
    when: Callable = lambda request: True
    times: int | None = 1

    def claims(self, request):
        if self.times == 0 or self.method not in (None, request.method):
            return False
        if self.path not in request.path or not self.when(request):
            return False
        self.times = self.times and self.times - 1
        return True


class Held:
    """A request that is stuck on its way to the cluster or, with `after`, whose answer is stuck on its way back."""

    def __init__(self, after):
        self._after, self._lost, self._status = after, False, None
        self._stuck, self._freed, self._over = threading.Event(), threading.Event(), threading.Event()

    def wait(self):
        assert self._stuck.wait(120), "The request never came."

    def release(self):
        """Let it go on, and return the cluster's status."""
        self._freed.set()
        assert self._over.wait(120)
        return self._status

    def lose(self):
        self._lost = True
        self._freed.set()

    def act(self, handler, request):
        answer = handler.forward() if self._after else None
        self._stuck.set()
        self._freed.wait()
        if self._lost:
            handler.close_connection = True
            return True
        answer = answer or handler.forward()
        self._status = answer[0]
        self._over.set()
        return handler.answer(*answer)


class Proxy:
    def __init__(self, lab, prefix=""):
        """With a `prefix`, the API is served under that path, as Rancher serves it."""
        self.requests = []
        self._faults, self._held = [], []
        self._lock = threading.Lock()
        self._server = _Server(self, lab, prefix)
        self.server = f"https://127.0.0.1:{self._server.server_port}{prefix}"
        self.kubeconfig = lab.kubeconfig.replace(lab.server, self.server)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Stop listening and cut every connection, as a cluster that goes down does."""
        self._server.shutdown()
        for held in self._held:
            held.lose()
        self._server.server_close()
        for connection in list(self._server.connections):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    @property
    def writes(self):
        return [request for request in self.requests if request.is_write]

    def reset(self):
        """Forget the faults and the requests so far."""
        with self._lock:
            self._faults.clear()
            self.requests.clear()

    def fail(self, status, *, headers=None, body=None, message="made by the proxy", **match):
        """Answer in the cluster's place, with a Status object unless `body` gives the bytes."""
        reason = HTTPStatus(status).phrase.replace(" ", "")
        content = body or json.dumps({"kind": "Status", "code": status, "reason": reason, "message": message}).encode()
        self._add(lambda handler, request: handler.answer(status, (headers or {}).items(), content), match)

    def drop(self, *, after=False, **match):
        """Close the connection with no answer: before the cluster sees the request, or `after` it has acted on it."""

        def act(handler, request):
            if after:
                handler.forward()
            handler.close_connection = True
            return True

        self._add(act, match)

    def before(self, hook, **match):
        """Call `hook(request)`, then let the request go on."""

        def act(handler, request):
            hook(request)
            return False

        self._add(act, match)

    def hold(self, *, after=False, **match):
        """Stop one request until the test releases or loses it."""
        held = Held(after)
        self._held.append(held)
        self._add(held.act, match)
        return held

    def _add(self, act, match):
        with self._lock:
            self._faults.append(_Fault(act, **match))

    def handle(self, handler, request):
        self.requests.append(request)
        for fault in list(self._faults):
            with self._lock:
                claimed = fault.claims(request)
            if claimed and fault.act(handler, request):
                return
        handler.answer(*handler.forward())


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, proxy, lab, prefix):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.proxy, self.prefix, self.connections = proxy, prefix, set()
        self.upstream = urlsplit(lab.server).netloc
        self.upstream_tls = ssl.create_default_context(cafile=lab.folder / "ca.crt")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(lab.folder / "server.crt", lab.folder / "server.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        self.upstream = http.client.HTTPSConnection(self.server.upstream, context=self.server.upstream_tls)
        with contextlib.closing(self.upstream), contextlib.suppress(OSError):
            super().handle()

    def relay(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), dict(self.headers), self.body)
        self.server.proxy.handle(self, request)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay  # noqa: N815

    def forward(self):
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _HOP_BY_HOP}
        self.upstream.request(self.command, self.path.removeprefix(self.server.prefix), self.body or None, headers)
        response = self.upstream.getresponse()
        return response.status, response.getheaders(), response.read()

    def answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in _HOP_BY_HOP:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        return True


@pytest.fixture
def proxy(lab):
    with Proxy(lab) as proxy:
        yield proxy
