"""Ports for local servers to listen on."""

import contextlib
import os
import socket

from pilotage.errors import PilotageError

LOOPBACK = "127.0.0.1"


def free_ports(count: int) -> list[int]:
    """Return distinct ports that nothing on loopback is using."""
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def authority(host: str, port: int) -> str:
    """Return `host:port` as it is written in a URL."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def require_free(host: str, port: int) -> None:
    """Fail now, in plain words, where a server would fail later in its log."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        raise PilotageError(
            f"Cannot listen on {authority(host, port)}: {cause}. Choose another address with --port or --host."
        ) from error
