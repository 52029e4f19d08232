"""Capabilities, and binding callbacks to kinds, events and filters."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, Never, NoReturn, Self, TypeVar, get_args

from pilotage.policy.events import Event
from pilotage.policy.helpers import require_label
from pilotage.policy.kinds import PolicyError, find_kind
from pilotage.policy.matching import Filters, Operation, pattern
from pilotage.policy.request import Request
from pilotage.policy.schedules import Schedule
from pilotage.policy.store import Store

if TYPE_CHECKING:
    from pilotage.policy.runtime.cluster import Cluster

Action = Literal["mutate", "validate", "watch", "reconcile", "finalize"]
Ordering = Literal["object", "namespace", "kind", "module"]

_OnRequest = TypeVar("_OnRequest", bound=Callable[[Request], object])
_OnEvent = TypeVar("_OnEvent", bound=Callable[[Event], object])
_OnTime = TypeVar("_OnTime", bound=Callable[[], object])


@dataclass(frozen=True, eq=False)
class Binding:
    capability: "Capability"
    name: str
    action: Action
    filters: Filters
    callback: Callable[[Any], object]
    ordering: Ordering = "object"

    def __str__(self) -> str:
        return f"{self.capability.name}/{self.name}"


class Capability:
    """Callbacks that belong together. With `namespaces`, they see only objects in those."""

    def __init__(self, name: str, description: str = "", *, namespaces: Collection[str] = ()) -> None:
        require_label("capability's name", name)
        if isinstance(namespaces, str):
            raise PolicyError(f"The namespaces of {name} must be a list, even of one name.")
        self.name, self.description, self.namespaces = name, description, tuple(namespaces)
        self.bindings: list[Binding] = []
        self.schedules: list[Schedule] = []
        self.store = Store()
        self.connect: Callable[[], Cluster] | None = None
        self._has_connected = False

    @property
    def may_know_secrets(self) -> bool:
        return self._has_connected or self.store.is_in_use

    @property
    def cluster(self) -> "Cluster":
        """A client for the cluster that the module runs in, with the module's own rights."""
        if self.connect is None:
            raise PolicyError(f"{self.name} has no cluster here. Use it in a callback, under `pilotage policy serve`.")
        self._has_connected = True
        return self.connect()

    def when(self, kind: str, *, group: str | None = None, version: str = "", plural: str = "") -> "Selection":
        """A custom kind needs its `group` and, to be built into assets, its `plural`. No `version` means any."""
        return Selection(self, Filters(find_kind(kind, group, version, plural)))

    def schedule(
        self,
        *,
        every: timedelta | None = None,
        cron: str = "",
        timezone: str = "UTC",
        start: datetime | None = None,
        completions: int | None = None,
        name: str = "",
    ) -> Callable[[_OnTime], _OnTime]:
        """Its progress is kept under `name`, which is the function's unless it is given."""

        def add(callback: _OnTime) -> _OnTime:
            _check_callback(callback, arguments=0)
            made = Schedule(name or _name_of(callback), callback, every, cron, timezone, start, completions)
            if any(each.name == made.name for each in self.schedules):
                raise PolicyError(f"{self.name} has two schedules called {made.name}. Rename one.")
            self.schedules.append(made)
            return callback

        return add


@dataclass(frozen=True)
class Selection:
    """Each filter gives a new selection, so one can be kept and used for several callbacks."""

    _capability: Capability
    _filters: Filters
    _alias: str = ""
    _ordering: Ordering = "object"

    def __call__(self, callback: Never) -> NoReturn:
        raise PolicyError("The binding has no action. End it with one, such as `.validate` or `.mutate`.")

    def created(self) -> Self:
        return self._on("CREATE")

    def updated(self) -> Self:
        return self._on("UPDATE")

    def created_or_updated(self) -> Self:
        return self._on("CREATE", "UPDATE")

    def deleted(self) -> Self:
        return self._on("DELETE")

    def with_name(self, *names: str) -> Self:
        return self._also("names", names)

    def with_name_regex(self, *patterns: str) -> Self:
        """A pattern may match anywhere in the name."""
        return self._also("name_patterns", patterns)

    def in_namespace(self, *namespaces: str) -> Self:
        return self._also("namespaces", namespaces)

    def in_namespace_regex(self, *patterns: str) -> Self:
        return self._also("namespace_patterns", patterns)

    def not_in_namespace(self, *namespaces: str) -> Self:
        return self._also("excluded_namespaces", namespaces)

    def with_label(self, key: str, value: str | None = None) -> Self:
        """With no value, any will do."""
        return self._with(labels=(*self._filters.labels, _mark(key, value)))

    def with_annotation(self, key: str, value: str | None = None) -> Self:
        return self._with(annotations=(*self._filters.annotations, _mark(key, value)))

    def with_deletion_timestamp(self) -> Self:
        return self._with(deleting=True)

    def alias(self, name: str) -> Self:
        """Name the policy in messages, logs and metrics, in place of its function's name."""
        return replace(self, _alias=name)

    def ordered_by(self, ordering: Ordering) -> Self:
        """For `reconcile`: one call at a time for each object, which is the default, namespace, kind or module."""
        if ordering not in get_args(Ordering):
            raise PolicyError(f"ordered_by takes one of: {', '.join(get_args(Ordering))}.")
        return replace(self, _ordering=ordering)

    def mutate(self, callback: _OnRequest) -> _OnRequest:
        self._bind("mutate", callback)
        return callback

    def validate(self, callback: _OnRequest) -> _OnRequest:
        self._bind("validate", callback)
        return callback

    def watch(self, callback: _OnEvent) -> _OnEvent:
        """Each event is passed on once, and calls may overlap."""
        self._bind("watch", callback)
        return callback

    def reconcile(self, callback: _OnEvent) -> _OnEvent:
        """Calls are ordered, events that wait are folded into the newest, and a call that raises is tried again."""
        self._bind("reconcile", callback)
        return callback

    def finalize(self, callback: _OnEvent) -> _OnEvent:
        """An object is not deleted until the callback has returned for it, with anything but False."""
        self._bind("finalize", callback)
        return callback

    def _bind(self, action: Action, callback: Callable[[Any], object]) -> None:
        _check_callback(callback, arguments=1)
        name = self._alias or _name_of(callback)
        self._capability.bindings.append(
            Binding(self._capability, name, action, self._filters, callback, self._ordering)
        )

    def _on(self, *operations: Operation) -> Self:
        return self._with(operations=self._filters.operations | {*operations})

    def _also(self, field: str, values: tuple[str, ...]) -> Self:
        if not values or not all(isinstance(each, str) and each for each in values):
            raise PolicyError("A filter takes one or more names or patterns, each as text of its own.")
        for each in values if field.endswith("patterns") else ():
            pattern(each)
        return self._with(**{field: (*getattr(self._filters, field), *values)})

    def _with(self, **changes: Any) -> Self:
        return replace(self, _filters=replace(self._filters, **changes))


def _mark(key: str, value: str | None) -> tuple[str, str | None]:
    if not (isinstance(key, str) and isinstance(value, str | None)):
        raise PolicyError("A label or an annotation is given as a key and, if need be, a value, both as text.")
    return key, value


def _name_of(callback: Callable[..., object]) -> str:
    return str(getattr(callback, "__name__", type(callback).__name__))


def _check_callback(callback: Callable[..., object], *, arguments: int) -> None:
    """Calling a coroutine function or a generator would run none of it, and so allow everything."""
    if not callable(callback):
        raise PolicyError("An action takes a function. As a decorator, write it with no brackets: `.validate`.")
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(is_lazy(callback) for is_lazy in lazy):
        raise PolicyError(f"{_name_of(callback)} must be a plain function, with no `async` and no `yield`.")
    try:
        inspect.signature(callback).bind(*[None] * arguments)
    except TypeError:
        raise PolicyError(f"{_name_of(callback)} must take {'one argument' if arguments else 'no argument'}.") from None
