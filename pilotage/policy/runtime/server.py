"""One process: the webhook always, and the watcher if the module has anything for it."""

import asyncio
import functools
import logging
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
import uvloop

from pilotage.errors import PilotageError
from pilotage.policy.module import Module
from pilotage.policy.runtime.certificates import Certificates
from pilotage.policy.runtime.modes_file import ModesFile
from pilotage.policy.runtime.stores import InSecret
from pilotage.policy.runtime.webhook import Webhook

if TYPE_CHECKING:
    from pilotage.policy.runtime.cluster import Cluster

log = logging.getLogger(__name__)

# Longer than the API server keeps an idle connection, so that it never sends on one that is just being closed.
KEEP_ALIVE_SECONDS = 120
LINGER_SECONDS = 0.25


class _Server(uvicorn.Server):
    """Closing TLS waits half a minute for the client's own goodbye, which an idle client may never send."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        hanging_up = asyncio.create_task(self._hang_up())
        await super().shutdown(sockets)
        hanging_up.cancel()

    async def _hang_up(self) -> None:
        if reviews := self.server_state.tasks:
            await asyncio.wait(reviews)
        await asyncio.sleep(LINGER_SECONDS)
        for connection in [*self.server_state.connections]:
            connection.transport.abort()


def serve(
    module: Module,
    address: tuple[str, int],
    certificates: Certificates,
    token: str,
    *,
    modes: ModesFile,
    kubeconfig: Path | None,
    namespace: str,
    watch: bool,
) -> None:
    """Return after SIGTERM, once the reviews and callbacks under way have ended."""
    connect = _attach(module, kubeconfig, namespace)
    config = uvicorn.Config(
        Webhook(module, token, modes),
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=int(module.settings.timeout) + 1,
    )
    config.load()
    config.ssl = certificates.context
    server = _Server(config)
    is_deposed = threading.Event()

    def stop(*_: object) -> None:
        server.should_exit = True

    def depose() -> None:
        is_deposed.set()
        stop()

    # uvicorn handles these while it runs, then passes them on to whatever handled them before.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(address))
        for capability in (each for each in module.capabilities if each.store.subscribers):
            capability.store.load()
        if watch and (
            module.bound_to("watch", "reconcile", "finalize") or any(c.schedules for c in module.capabilities)
        ):
            from pilotage.policy.runtime.watcher import running_watcher

            stack.enter_context(running_watcher(module, connect(), on_deposed=depose))
        log.info("Serving %s on %s, port %s", module.name, *listener.getsockname()[:2])
        uvloop.run(_run(server, listener, certificates, modes))
    if is_deposed.is_set():
        raise PilotageError("This replica lost its lease, so it stopped before another takes over. Start it again.")


async def _run(server: uvicorn.Server, listener: socket.socket, *files: Certificates | ModesFile) -> None:
    following = [asyncio.create_task(each.follow()) for each in files]
    await server.serve([listener])
    for task in following:
        task.cancel()


def _listen(address: tuple[str, int]) -> socket.socket:
    try:
        return socket.create_server(address, family=socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
    except OSError as error:
        raise PilotageError(f"Cannot listen on {address[0]}, port {address[1]}: {error.strerror}.") from None


def _attach(module: Module, kubeconfig: Path | None, namespace: str) -> Callable[[], "Cluster"]:
    """Give the capabilities their cluster. Its client is loaded, and its credentials read, only on first use."""

    @functools.cache
    def connect() -> "Cluster":
        from pilotage.policy.runtime.cluster import Cluster

        return Cluster.of(module, kubeconfig, namespace)

    for capability in module.capabilities:
        capability.connect = connect
        capability.store.backend = InSecret(connect, f"{module.name}.{capability.name}.store", module.settings)
    return connect
