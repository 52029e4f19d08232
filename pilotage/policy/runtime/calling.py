"""Running users' code on threads, so that a callback that blocks holds up no other request."""

import asyncio
import ctypes
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

# Most calls end within this. Waiting for them in place costs far less than being woken through the event loop.
QUICK_SECONDS = 0.001


class _OutOfTime(BaseException):
    """Not an Exception, so that a callback's own `except` lets it through."""


class _Call:
    def __init__(self, function: Callable[[], Any]) -> None:
        self.future: Future[Any] = Future()
        self.is_overdue = False
        self._function = function
        self._lock = threading.Lock()
        self._thread: int | None = None

    def run(self) -> None:
        with self._lock:
            if not self.future.set_running_or_notify_cancel():
                return
            self._thread = threading.get_ident()
        settle: Callable[[Any], None]
        try:
            settle, value = self.future.set_result, self._function()
        except Exception as error:
            settle, value = self.future.set_exception, error
        finally:
            with self._lock:
                self._thread = None
        settle(value)

    def stop(self) -> None:
        """Python stops a thread between two of its steps, so one that waits on a socket goes on until that ends."""
        with self._lock:
            self.future.cancel()
            if self._thread:
                self.is_overdue = True
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread), ctypes.py_object(_OutOfTime))


class Callers:
    """A thread is added only when none is idle, up to `most`. None of them keeps the process from ending."""

    def __init__(self, most: int) -> None:
        self._most, self._threads = most, 0
        self._waiting: queue.SimpleQueue[_Call] = queue.SimpleQueue()
        self._unfinished: set[_Call] = set()

    @property
    def are_stuck(self) -> bool:
        """Whether every thread is held by a call that ran out of time."""
        return sum(call.is_overdue for call in [*self._unfinished]) >= self._most

    async def call(self, function: Callable[[], T], seconds: float) -> T:
        """Raise TimeoutError after `seconds`, and stop the function."""
        call = _Call(function)
        future: Future[T] = call.future
        self._unfinished.add(call)
        self._waiting.put(call)
        if self._threads < min(len(self._unfinished), self._most):
            self._threads += 1
            self._start()
        with suppress(TimeoutError):
            return future.result(QUICK_SECONDS)
        try:
            return await asyncio.wait_for(asyncio.wrap_future(future), seconds)
        finally:
            call.stop()

    def _start(self) -> None:
        threading.Thread(target=self._work, name="callback", daemon=True).start()

    def _work(self) -> None:
        """A thread that was stopped makes way for a new one, as it cannot be known where that reached it."""
        try:
            while True:
                call = self._waiting.get()
                call.run()
                self._unfinished.discard(call)
        except BaseException:
            self._unfinished.discard(call)
            self._start()
