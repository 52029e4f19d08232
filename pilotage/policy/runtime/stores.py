"""A store kept in a Secret, so that it needs no custom kind, and is as private as the cluster can make it."""

import base64
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import orjson

from pilotage.kube.errors import ApiError
from pilotage.objects import Manifest, dig
from pilotage.policy.events import Phase
from pilotage.policy.kinds import find_kind
from pilotage.policy.settings import Settings
from pilotage.policy.store import Contents, StoreError

if TYPE_CHECKING:
    from pilotage.policy.runtime.cluster import Cluster

_KEY = "store.json"


class InSecret:
    """What talks to a cluster is imported on first use, so that a module with no store never loads it."""

    def __init__(self, connect: Callable[[], "Cluster"], name: str, settings: Settings) -> None:
        self._connect, self._name, self._settings = connect, name, settings

    def follow(self, tell: Callable[[Contents], None]) -> None:
        from pilotage.policy.runtime.informer import Informer

        def changed(phase: Phase, secret: Manifest) -> None:
            tell(self._contents(None if phase == "DELETED" else secret))

        Informer(self._connect(), find_kind("Secret", "", "v1"), self._settings, changed, self._name).start(
            threading.Event()
        )

    def read(self) -> Contents:
        cluster = self._connect()
        return self._contents(cluster.get("Secret", self._name, cluster.namespace))

    def write(self, contents: Contents) -> Contents | None:
        cluster = self._connect()
        stored = {"serial": contents.serial, "values": contents.values, "writes": contents.writes}
        data = base64.b64encode(orjson.dumps(stored)).decode()
        metadata = {"name": self._name, "namespace": cluster.namespace, "resourceVersion": contents.version}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {_KEY: data}}
        resource = cluster.resource(find_kind("Secret", "", "v1"))
        try:
            if contents.version:
                return self._contents(cluster.client.patch(resource, cluster.namespace, self._name, secret).object)
            return self._contents(cluster.client.create(resource, secret).object)
        except ApiError as error:
            if error.status == 409 or (error.status == 404 and contents.version):
                return None
            raise

    def _contents(self, secret: Manifest | None) -> Contents:
        if secret is None:
            return Contents({})
        try:
            stored = orjson.loads(base64.b64decode(dig(secret, "data", _KEY)))
            values, version = dict(stored["values"]), secret["metadata"]["resourceVersion"]
            return Contents(values, int(stored["serial"]), version, tuple(stored.get("writes", ())))
        except (ValueError, KeyError, TypeError):
            raise StoreError(f"The Secret {self._name} does not hold a store. Restore it, or delete it.") from None
