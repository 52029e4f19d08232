"""A capability's store of text by key. A write is saved before it returns, so whoever wrote reads it back."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextvars import Context, ContextVar
from typing import NamedTuple, Protocol

from pilotage.errors import PilotageError
from pilotage.policy.failures import report_failure

MAX_BYTES = 900_000
MOST_ATTEMPTS = 50
REMEMBERED_WRITES = 32

dry_run: ContextVar[bool] = ContextVar("dry_run", default=False)
"""Set while a callback runs for a request that will not be stored."""

Subscriber = Callable[[dict[str, str]], object]


class StoreError(PilotageError):
    """Its message never holds a value."""


class Contents(NamedTuple):
    """`serial` rises with each write, and `version` is whatever the backend needs to write only over these.

    `writes` names the latest writes, so that one whose answer was lost is not taken for one that lost a race.
    """

    values: Mapping[str, str]
    serial: int = 0
    version: str = ""
    writes: tuple[str, ...] = ()


class Backend(Protocol):
    def follow(self, tell: Callable[[Contents], None]) -> None:
        """Tell of each change from now on, whoever makes it."""

    def read(self) -> Contents: ...

    def write(self, contents: Contents) -> Contents | None:
        """Return what was stored, or None if the store is no longer at `contents.version`."""


class InMemory:
    """Stands in for the cluster wherever a module is loaded without one, as in its tests."""

    def __init__(self) -> None:
        self._contents = Contents({})

    def follow(self, tell: Callable[[Contents], None]) -> None:
        """Nobody else writes here."""

    def read(self) -> Contents:
        return self._contents

    def write(self, contents: Contents) -> Contents:
        self._contents = contents
        return contents


class Store(MutableMapping[str, str]):
    """Reads come from memory, which another replica's write reaches within moments. Threads may share it."""

    def __init__(self) -> None:
        self.backend: Backend = InMemory()
        self.subscribers: list[Subscriber] = []
        self._known: Contents | None = None
        self._lock = threading.RLock()

    @property
    def is_in_use(self) -> bool:
        return self._known is not None

    def __repr__(self) -> str:
        return "<Store>"

    def __getitem__(self, key: str) -> str:
        return self.load().values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.load().values)

    def __len__(self) -> int:
        return len(self.load().values)

    def __setitem__(self, key: str, value: str) -> None:
        self._change(lambda values: {**values, key: value})

    def __delitem__(self, key: str) -> None:
        if not self._change(lambda values: _with(values, key, None) if key in values else None):
            raise KeyError(key)

    def clear(self) -> None:
        self._change(lambda _: {})

    def compare_and_set(self, key: str, expected: str | None, value: str | None) -> bool:
        """Write only if the key has the expected value in the cluster at that moment. None stands for no key."""
        return self._change(lambda values: _with(values, key, value) if values.get(key) == expected else None)

    def subscribe(self, subscriber: Subscriber) -> Subscriber:
        """Have a function called with all the values, once they are loaded and after each change. It can decorate."""
        self.subscribers.append(subscriber)
        if self._known:
            _call(subscriber, self._known)
        return subscriber

    def unsubscribe(self, subscriber: Subscriber) -> None:
        self.subscribers.remove(subscriber)

    def load(self) -> Contents:
        if self._known is None:
            with self._lock:
                if self._known is None:
                    self._learn(self.backend.read())
                    self.backend.follow(self._learn)
        assert self._known
        return self._known

    def _change(self, change: Callable[[Mapping[str, str]], Mapping[str, str] | None]) -> bool:
        self.load()
        write = secrets.token_hex(8)
        for _ in range(MOST_ATTEMPTS):
            with self._lock:
                self._learn(current := self.backend.read())
                if write in current.writes:
                    return True
                if (values := change(current.values)) is None:
                    return False
                _check(values)
                if dry_run.get() or values == current.values:
                    return True
                writes = (*current.writes, write)[-REMEMBERED_WRITES:]
                if stored := self.backend.write(Contents(values, current.serial + 1, current.version, writes)):
                    self._learn(stored)
                    return True
        raise StoreError(f"Others wrote to the store first, {MOST_ATTEMPTS} times over. Write to it less often.")

    def _learn(self, contents: Contents) -> None:
        """A watch may bring what this process has since written over."""
        with self._lock:
            before = self._known
            if before is None or contents.serial >= before.serial or self.backend.read() == contents:
                self._known = contents
                if before is None or before.values != contents.values:
                    for subscriber in list(self.subscribers):
                        _call(subscriber, contents)


def _with(values: Mapping[str, str], key: str, value: str | None) -> dict[str, str]:
    return {name: text for name, text in {**values, key: value}.items() if text is not None}


def _check(values: Mapping[str, str]) -> None:
    if not all(isinstance(text, str) for pair in values.items() for text in pair):
        raise StoreError("The store takes text as keys and values. Encode anything else, as JSON for one.")
    if sum(len(text.encode()) + 4 for pair in values.items() for text in pair) > MAX_BYTES:
        raise StoreError(f"The store would hold over {MAX_BYTES:,} bytes. Remove what is no longer needed.")


def _call(subscriber: Subscriber, contents: Contents) -> None:
    """The change is real even if a dry run came upon it, so the subscriber is no part of that run."""
    try:
        Context().run(subscriber, dict(contents.values))
    except Exception as error:
        report_failure(error, "A subscriber of the store")
