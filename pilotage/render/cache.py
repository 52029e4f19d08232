"""Keeps builds by the content of their input, so that a template is built once for a whole fleet."""

import hashlib
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol

from pilotage.objects import Manifest
from pilotage.render import kustomize
from pilotage.render.inputs import BuildInput
from pilotage.render.tidying import tidy

# Raise this when the same input would be stored differently.
_FORMAT = 1


class BuildCache(Protocol):
    """Where builds are kept. They hold Secrets, so a cache that outlives the process must encrypt them."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, content: bytes) -> None: ...


class MemoryCache:
    def __init__(self) -> None:
        self._builds: dict[str, bytes] = {}

    def get(self, key: str) -> bytes | None:
        return self._builds.get(key)

    def put(self, key: str, content: bytes) -> None:
        self._builds[key] = content


_lock = threading.Lock()
_running: dict[str, Future[bytes]] = {}


def cached_build(
    source: BuildInput, cache: BuildCache, run: Callable[[BuildInput], list[Manifest]] | None = None
) -> bytes:
    """Return a build's objects as JSON, one on each line. Threads that want the same build share one run.

    `run` stands for kustomize, for a caller that also keeps what it gives before it is tidied.
    """
    key = hashlib.sha256(f"{_FORMAT} {kustomize.version()} {source.digest}".encode()).hexdigest()
    own: Future[bytes] = Future()
    with _lock:
        running = _running.setdefault(key, own)
    if running is not own:
        return running.result()
    try:
        built = cache.get(key)
        if built is None:
            built = "\n".join(json.dumps(tidy(manifest)) for manifest in (run or kustomize.build)(source)).encode()
            cache.put(key, built)
        own.set_result(built)
        return built
    except BaseException as error:
        own.set_exception(error)
        raise
    finally:
        with _lock:
            del _running[key]
