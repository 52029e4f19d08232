"""HTTPS to one cluster: connections, signing in, and sending again what is safe to send again.

Requests go straight to the connection pool under the `kubernetes` package's REST client. Its layers above cost more
CPU than the request itself, and write JSON that server-side apply rejects.
"""

import contextlib
import json
import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from time import sleep
from typing import Any
from urllib.parse import unquote, urlsplit
from weakref import WeakValueDictionary

import urllib3
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject
from urllib3 import BaseHTTPResponse, HTTPConnectionPool, exceptions

from pilotage.kube.credentials import Credentials
from pilotage.kube.errors import (
    ApiError,
    CredentialsError,
    ForbiddenError,
    KubeError,
    UnauthorizedError,
    UnreachableError,
)
from pilotage.kube.exec_plugins import Login
from pilotage.kube.tls import expiry, tls_context

MAX_IN_FLIGHT = 24
CONNECT_TIMEOUT = 10.0
READ_TIMEOUT = 70.0  # The API server gives up after 60 seconds, and its own answer says more.

_PAUSES = (0.0, 0.25, 1.0)
_THROTTLED_ATTEMPTS = 10
_LONGEST_RETRY_AFTER = 60
_RENEWAL_MARGIN = timedelta(seconds=30)
_HOSTNAME_MISMATCHES = (62, 64)  # OpenSSL's X509_V_ERR_HOSTNAME_MISMATCH and X509_V_ERR_IP_ADDRESS_MISMATCH.

# The plans and checks of one cluster that a process runs at once share its MAX_IN_FLIGHT.
_slots_by_server: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
_slots_lock = threading.Lock()


class _Session:
    """A login, and the connections that present its certificate."""

    def __init__(self, login: Login, pool: HTTPConnectionPool) -> None:
        self.login = login
        self.pool = pool
        self.headers = {"User-Agent": "pilotage"} | ({"Authorization": f"Bearer {login.token}"} if login.token else {})
        # A login that is short-lived, or that looks expired by our clock, is used until the cluster refuses it.
        renewal = login.expires and login.expires - min(_RENEWAL_MARGIN, (login.expires - datetime.now(UTC)) / 2)
        self._renewal = renewal if renewal and renewal > datetime.now(UTC) else None

    @property
    def is_due(self) -> bool:
        return self._renewal is not None and datetime.now(UTC) >= self._renewal


class Transport:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._path_prefix = urlsplit(credentials.server).path
        self._lock = threading.Lock()
        self._session: _Session | None = None
        self._login_failure: CredentialsError | None = None
        with _slots_lock:
            self._slots = _slots_by_server.setdefault(credentials.server, threading.Semaphore(MAX_IN_FLIGHT))

    def close(self) -> None:
        with self._lock:
            if self._session:
                self._session.pool.close()
            self._session = None

    def send(
        self,
        method: str,
        target: str,
        headers: dict[str, str],
        body: bytes | None,
        *,
        confidential: bool = False,
        idle_seconds: float | None = None,
    ) -> BaseHTTPResponse:
        """Return a successful response, or raise.

        A write may be sent twice, when its first answer was lost. Preconditions then turn the second into a conflict.
        With `idle_seconds`, the body is left to be read as a stream, which may be silent for that long.
        """
        session, path = self._current_session(), self._path_prefix + target
        streaming = _streaming(idle_seconds)
        pauses, throttled, renewed = iter(_PAUSES), 0, False
        while True:
            try:
                with self._slots:
                    response = session.pool.urlopen(
                        method, path, body, session.headers | headers, retries=False, redirect=False, **streaming
                    )
            except exceptions.HTTPError as error:
                if not _was_dropped(error) or (pause := next(pauses, None)) is None:
                    raise _unreachable(self._credentials, error) from None
                sleep(pause)
                continue
            if 200 <= response.status < 300:
                return response
            _ = response.data  # A stream's connection is free again once this has been read.
            if response.status == 401 and not renewed:
                refused, session, renewed = session, self._current_session(refused=session), True
                if session.login != refused.login:
                    continue
            pause = None
            if response.status == 429 and (throttled := throttled + 1) < _THROTTLED_ATTEMPTS:
                pause = _retry_after(response, 1.0)
            elif response.status in (502, 503, 504) and (pause := next(pauses, None)) is not None:
                pause = _retry_after(response, pause)
            if pause is None:
                raise _refusal(self._credentials, session.login, response, confidential)
            sleep(pause)

    def _current_session(self, refused: _Session | None = None) -> _Session:
        """Return the session to use. Of many threads that need a new one, the first signs in, or fails, for all."""
        earlier_failure = self._login_failure
        with self._lock:
            old = self._session
            if old and old is not refused and not old.is_due:
                return old
            if self._login_failure is not earlier_failure:
                raise UnauthorizedError(str(self._login_failure))
            try:
                login = self._credentials.login()
                same_certificate = old and old.login.certificate == login.certificate
                pool = old.pool if old and same_certificate else _connect(self._credentials, login)
            except CredentialsError as error:
                self._login_failure = error
                raise UnauthorizedError(str(error)) from None
            self._session = _Session(login, pool)
            return self._session


def _connect(credentials: Credentials, login: Login) -> HTTPConnectionPool:
    # Empty strings, not None, keep the environment's proxy out. With socks5h the proxy looks names up, as for kubectl.
    proxy = credentials.proxy_url.replace("socks5://", "socks5h://", 1)
    configuration = Configuration(host=credentials.server, proxy=proxy, no_proxy="")
    configuration.tls_server_name = credentials.tls_server_name or None
    configuration.connection_pool_maxsize = MAX_IN_FLIGHT
    configuration.keep_alive = True
    if proxy.startswith("http") and (account := urlsplit(proxy).netloc.rpartition("@")[0]):
        configuration.proxy_headers = urllib3.make_headers(proxy_basic_auth=unquote(account))
    manager: urllib3.PoolManager = RESTClientObject(configuration).pool_manager
    options = {
        "ssl_context": tls_context(credentials.ca, login.certificate, login.key),
        "timeout": urllib3.Timeout(connect=CONNECT_TIMEOUT, read=READ_TIMEOUT),
        "block": True,
    }
    return manager.connection_from_url(credentials.server, options)


def _streaming(idle_seconds: float | None) -> dict[str, Any]:
    if not idle_seconds:
        return {}
    return {"preload_content": False, "timeout": urllib3.Timeout(connect=CONNECT_TIMEOUT, read=idle_seconds)}


def _retry_after(response: BaseHTTPResponse, default: float) -> float | None:
    """Return how long the server asks us to wait, or None if that is too long to hold a worker."""
    with contextlib.suppress(exceptions.InvalidHeader):
        if (asked := urllib3.Retry().get_retry_after(response)) is not None:
            return asked if asked <= _LONGEST_RETRY_AFTER else None
    return default


def _was_dropped(error: exceptions.HTTPError) -> bool:
    if isinstance(error, exceptions.SSLError):
        return isinstance(error.args[0], ssl.SSLEOFError | ssl.SSLZeroReturnError)
    return isinstance(error, exceptions.ProtocolError)


def _unreachable(credentials: Credentials, error: exceptions.HTTPError) -> UnreachableError:
    cause = _tls_cause(error.args[0]) if isinstance(error, exceptions.SSLError) else None
    return UnreachableError(f"Cannot reach {credentials.server}: {cause or _network_cause(credentials, error)}")


def _tls_cause(error: object) -> str | None:
    if isinstance(error, ssl.SSLEOFError | ssl.SSLZeroReturnError):
        return None
    if not isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"the TLS handshake failed ({getattr(error, 'reason', 'no reason given')}). "
            "Check that this is the API server's port, and that any client certificate is for this cluster."
        )
    if error.verify_code in _HOSTNAME_MISMATCHES:
        return "its certificate is for another name. Use an address that it names, or set tls-server-name."
    return (
        f"its certificate is not trusted ({error.verify_message}). "
        "If the cluster was rebuilt or its certificates were renewed, give it a new kubeconfig."
    )


def _network_cause(credentials: Credentials, error: exceptions.HTTPError) -> str:
    if _was_dropped(error):
        return "the connection keeps being dropped. Check the API server and any load balancer before it."
    if credentials.proxy_url and isinstance(error, exceptions.ProxyError | exceptions.NewConnectionError):
        return "its proxy did not connect us. Check proxy-url in the kubeconfig, and that the proxy is running."
    if isinstance(error.__cause__, socket.gaierror):
        return "its name was not found in DNS. Check the address, and that Pilotage is on the cluster's network."
    if isinstance(error.__cause__, ConnectionRefusedError):
        return "the connection was refused. Check that the cluster is running, and that Pilotage can use this address."
    if isinstance(error, exceptions.NewConnectionError):
        return "there is no route to it. Check the address, and that Pilotage is on the cluster's network."
    if isinstance(error, exceptions.TimeoutError):
        return "it did not answer in time. Check that the cluster is running, and that no firewall is in the way."
    return "its answer could not be read. Check that this is the address of a Kubernetes API."


def _refusal(credentials: Credentials, login: Login, response: BaseHTTPResponse, confidential: bool) -> KubeError:
    if response.status == 401:
        return _unauthorized(credentials, login)
    if response.status < 400:
        return UnreachableError(
            f"{credentials.server} answered with a redirect, which Pilotage does not follow with credentials. "
            "Give the API server's own address."
        )
    status = _status_object(response)
    # A 404 means "gone" to our callers, so it must come from Kubernetes and not from a gateway that lost its route.
    if response.status < 500 and response.status != 429 and not status and "Audit-Id" not in response.headers:
        return UnreachableError(
            f"{credentials.server} answered {response.status}, but not as a Kubernetes API does. "
            "Check the address, and any proxy in front of the cluster."
        )
    kind = ForbiddenError if response.status == 403 else ApiError
    return kind(response.status, status, confidential=confidential)


def _status_object(response: BaseHTTPResponse) -> dict[str, Any]:
    try:
        body = json.loads(response.data)
    except ValueError:
        return {}
    return body if isinstance(body, dict) and body.get("kind") == "Status" else {}


def _unauthorized(credentials: Credentials, login: Login) -> UnauthorizedError:
    if login.certificate and (expired := expiry(login.certificate)) < datetime.now(UTC):
        cause = f"the client certificate expired on {expired:%Y-%m-%d}. Give the cluster a new kubeconfig."
    elif credentials.plugin:
        cause = f"it refused a fresh token from {credentials.plugin.name}. Give the plugin's identity access to it."
    elif credentials.token_file:
        cause = "it refused the pod's token. Check that the service account still exists, and restart the pod."
    elif login.certificate:
        cause = "it does not trust the client certificate. Give the cluster a new kubeconfig."
    else:
        cause = "the token has expired, was revoked or is for another cluster. Give the cluster a new kubeconfig."
    return UnauthorizedError(f"Cannot sign in to {credentials.server}: {cause}")
