"""Ports for local servers to listen on."""

import contextlib
import errno
import os
import socket

from pilotage.errors import PilotageError

LOOPBACK = "127.0.0.1"


def free_ports(count: int) -> list[int]:
    """Return distinct ports that nothing on loopback is using."""
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def bracketed(host: str) -> str:
    """Return a host as it is written in a URL."""
    return f"[{host}]" if ":" in host else host


def authority(host: str, port: int) -> str:
    return f"{bracketed(host)}:{port}"


def require_free(host: str, port: int) -> None:
    """Fail now, in plain words, where a server would fail later in its log."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        remedy = "port with --port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "address with --host"
        raise PilotageError(f"Cannot listen on {authority(host, port)}: {cause}. Choose another {remedy}.") from error
