"""What holds for a whole module."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from pilotage.policy.helpers import require_label
from pilotage.policy.kinds import PolicyError

OnError = Literal["reject", "audit", "ignore"]
LogLevel = Literal["debug", "info", "warning", "error"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`before` gets each review's request, and `after` that and its response. Neither can change them.

    `rbac` holds the rules of a ClusterRole, for what callbacks do with their client, and `env` the pods' environment.
    """

    name: str = ""
    on_error: OnError = "reject"
    ignored_namespaces: Collection[str] = ()
    ignored_labels: Mapping[str, str | None] = field(default_factory=dict)
    timeout: float = 10
    log_level: LogLevel = "info"
    before: Callable[[dict[str, Any]], object] | None = None
    after: Callable[[dict[str, Any], dict[str, Any]], object] | None = None
    watch_idle_seconds: float = 300
    relist_seconds: float = 600
    rbac: Sequence[Mapping[str, Any]] = ()
    env: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.name:
            require_label("module's name", self.name)
        for name, choices in (("on_error", get_args(OnError)), ("log_level", get_args(LogLevel))):
            if getattr(self, name) not in choices:
                raise PolicyError(f"{name} must be one of: {', '.join(choices)}.")
        if isinstance(self.ignored_namespaces, str):
            raise PolicyError("ignored_namespaces must be a list, even of one name.")
        if not 1 <= self.timeout <= 30:
            raise PolicyError("timeout must be from 1 to 30 seconds, as for any webhook.")
        if min(self.watch_idle_seconds, self.relist_seconds) < 1:
            raise PolicyError("watch_idle_seconds and relist_seconds must be at least 1.")
