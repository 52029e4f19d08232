"""A TCP proxy that makes a port on loopback seem far away. Run as `delay.py PORT UPSTREAM_PORT SECONDS`.

Each piece of an answer gets a timer of its own, so the delay limits neither bandwidth nor concurrency. The whole round
trip is spent on the way back, which takes half the timers and looks the same from both ends.
"""

import asyncio
import contextlib
import sys
from functools import partial

LOOPBACK = "127.0.0.1"
CHUNK = 2**18


async def serve(port: int, upstream: int, round_trip: float) -> None:
    server = await asyncio.start_server(partial(_connect, upstream, round_trip), LOOPBACK, port)
    await server.serve_forever()


async def _connect(
    upstream: int, round_trip: float, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter
) -> None:
    await asyncio.sleep(round_trip)  # TCP's own handshake, which the kernel has answered at once.
    from_server, to_server = await asyncio.open_connection(LOOPBACK, upstream)
    await asyncio.gather(_relay(from_client, to_server, 0), _relay(from_server, to_client, round_trip))


async def _relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(ConnectionError):
        while chunk := await source.read(CHUNK):
            loop.call_later(delay, sink.write, chunk)
    loop.call_later(delay, sink.close)


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])))
