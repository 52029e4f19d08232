"""Following the objects of one kind. However a stream ends, a new list is compared with what was known."""

import logging
import threading
import time
from collections.abc import Callable

from pilotage.errors import PilotageError, unexpected
from pilotage.kube.client import KubeClient
from pilotage.kube.errors import ApiError, SilentWatchError
from pilotage.objects import Manifest
from pilotage.policy.events import Phase
from pilotage.policy.kinds import Kind
from pilotage.policy.runtime import metrics
from pilotage.policy.runtime.cluster import Cluster
from pilotage.policy.settings import Settings

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30


class Informer:
    """`tell` is called from the informer's own thread, in order. With a `name`, it follows just that object."""

    def __init__(
        self, cluster: Cluster, kind: Kind, settings: Settings, tell: Callable[[Phase, Manifest], None], name: str = ""
    ) -> None:
        self._cluster, self._kind, self._settings, self._tell = cluster, kind, settings, tell
        self._namespace, self._fields = (cluster.namespace, f"metadata.name={name}") if name else ("", "")
        self._known: dict[str, Manifest] = {}

    def start(self, stopping: threading.Event) -> None:
        threading.Thread(target=self._run, args=[stopping], name=f"watch {self._kind}", daemon=True).start()

    def _run(self, stopping: threading.Event) -> None:
        pause = 0.0
        # A stream keeps its connection, which the callbacks' client may need.
        with KubeClient(self._cluster.client.credentials) as client:
            while not stopping.is_set():
                started = time.monotonic()
                cause = self._follow_once(client, stopping)
                metrics.WATCH_RESTARTS.labels(str(self._kind), cause).inc()
                has_worked = time.monotonic() - started > (LONGEST_PAUSE if cause == "failed" else FIRST_PAUSE)
                pause = 0 if has_worked else min(pause * 2 or FIRST_PAUSE, LONGEST_PAUSE)
                stopping.wait(max(0.0, started + pause - time.monotonic()))

    def _follow_once(self, client: KubeClient, stopping: threading.Event) -> str:
        """Return why it ended."""
        try:
            resource, settings = self._cluster.resource(self._kind), self._settings
            listed, version = client.snapshot(resource, self._namespace, fields=self._fields)
            self._compare(listed)
            for phase, manifest in client.watch(
                resource,
                self._namespace,
                fields=self._fields,
                since=version,
                seconds=settings.relist_seconds,
                idle_seconds=settings.watch_idle_seconds,
            ):
                if stopping.is_set():
                    break
                self._note(manifest, is_gone=phase == "DELETED")
        except SilentWatchError:
            return "silent"
        except Exception as error:
            if isinstance(error, ApiError) and error.status == 410:
                return "expired"
            cause = error if isinstance(error, PilotageError) else unexpected(error, f"Watching {self._kind}")
            log.warning("Cannot watch %s, and will try again. %s", self._kind, cause)
            return "failed"
        return "ended"

    def _compare(self, listed: list[Manifest]) -> None:
        """What is gone comes first, as an object of the same name may have taken its place."""
        present = {each["metadata"]["uid"] for each in listed}
        for gone in [each for uid, each in self._known.items() if uid not in present]:
            self._note(gone, is_gone=True)
        for each in listed:
            self._note(each, is_gone=False)

    def _note(self, manifest: Manifest, *, is_gone: bool) -> None:
        metadata = manifest["metadata"]
        before = self._known.pop(metadata["uid"], None)
        if is_gone:
            self._tell("DELETED", manifest)
            return
        self._known[metadata["uid"]] = manifest
        if before is None:
            self._tell("ADDED", manifest)
        elif before["metadata"]["resourceVersion"] != metadata["resourceVersion"]:
            self._tell("MODIFIED", manifest)
