"""Closed-loop load over TLS: each connection sends its next request as soon as the last is answered.

A general HTTP client in Python costs more for each request than the server does, so this sends prepared bytes.
"""

import asyncio
import itertools
import ssl
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

import httptools
import uvloop

from pilotage.errors import PilotageError
from pilotage.local.ports import LOOPBACK

PATIENCE_SECONDS = 30


@dataclass
class Run:
    """`answers` holds each distinct answer with its request's number, to be checked once the clock has stopped."""

    latencies: list[float] = field(default_factory=list)
    answers: set[tuple[int, bytes]] = field(default_factory=set)
    seconds: float = 0
    client_seconds: float = 0

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds


def load(port: int, tls: ssl.SSLContext, path: str, bodies: Sequence[bytes], connections: int, seconds: float) -> Run:
    head = f"POST {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\nContent-Type: application/json\r\nContent-Length: ".encode()
    requests = itertools.cycle(enumerate(b"%b%d\r\n\r\n%b" % (head, len(body), body) for body in bodies))

    async def send() -> Run:
        loop, run = asyncio.get_running_loop(), Run()
        clients = [_Connection(requests, run) for _ in range(connections)]
        for client in clients:
            await loop.create_connection(lambda client=client: client, LOOPBACK, port, ssl=tls)  # type: ignore[misc]
        started, used = time.perf_counter(), time.process_time()
        for client in clients:
            client.start(started + seconds)
        await asyncio.wait_for(asyncio.gather(*(client.done for client in clients)), seconds + PATIENCE_SECONDS)
        run.seconds, run.client_seconds = time.perf_counter() - started, time.process_time() - used
        return run

    return uvloop.run(send())


class _Connection(asyncio.Protocol):
    def __init__(self, requests: Iterator[tuple[int, bytes]], run: Run) -> None:
        self.done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._requests, self._run = requests, run
        self._parser = httptools.HttpResponseParser(self)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.done.done():
            self.done.set_exception(PilotageError("A server closed a connection that was in use."))

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def start(self, deadline: float) -> None:
        self._deadline = deadline
        self._send()

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        now = time.perf_counter()
        self._run.latencies.append(now - self._sent_at)
        self._run.answers.add((self._number, self._body if self._parser.get_status_code() == 200 else b"{}"))
        if now < self._deadline:
            self._send()
        else:
            self.done.set_result(None)
            self._transport.abort()

    def _send(self) -> None:
        self._number, request = next(self._requests)
        self._body, self._sent_at = b"", time.perf_counter()
        self._transport.write(request)
