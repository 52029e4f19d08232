"""What a module's objects are called. No name of one module is also another's."""

import hashlib
from dataclasses import dataclass
from typing import Any

from pilotage.objects import Manifest

# What is left of a DNS label between `policy-` and `-admission`.
_LONGEST_STEM = 46


@dataclass(frozen=True)
class Names:
    module: str
    namespace: str

    def of(self, part: str) -> str:
        return f"{self.short}-{part}"

    @property
    def short(self) -> str:
        stem = self.module
        if len(stem) > _LONGEST_STEM:
            stem = f"{stem[: _LONGEST_STEM - 9]}-{hashlib.sha256(stem.encode()).hexdigest()[:8]}"
        return f"policy-{stem}"

    @property
    def service_host(self) -> str:
        return f"{self.of('admission')}.{self.namespace}.svc"

    @property
    def whole(self) -> str:
        """For the kinds of which a module has one."""
        return f"pilotage-policy-{self.module}"

    @property
    def labels(self) -> dict[str, str]:
        return {"app.kubernetes.io/name": "pilotage-policy", "app.kubernetes.io/instance": self.module}

    def labels_of(self, component: str) -> dict[str, str]:
        return self.labels | {"app.kubernetes.io/component": component}

    def cluster_wide(self, api_version: str, kind: str, **fields: Any) -> Manifest:
        metadata = {"name": self.whole, "labels": self.labels}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}

    def namespaced(self, api_version: str, kind: str, part: str = "", **fields: Any) -> Manifest:
        name, labels = (self.of(part), self.labels_of(part)) if part else (self.whole, self.labels)
        metadata = {"name": name, "namespace": self.namespace, "labels": labels}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
