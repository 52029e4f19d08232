"""Choosing the one replica that watches, by a Lease. Only this machine's clock is used, so clocks need not agree."""

import logging
import math
import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime

from pilotage.errors import PilotageError
from pilotage.kube.discovery import Resource
from pilotage.kube.errors import ApiError
from pilotage.objects import Manifest
from pilotage.policy.runtime.cluster import Cluster

log = logging.getLogger(__name__)

LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases", namespaced=True)


class Election:
    def __init__(self, cluster: Cluster, name: str) -> None:
        self._client, self._namespace, self._name = cluster.client, cluster.namespace, name
        self._identity = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._seconds = int(os.environ.get("PILOTAGE_POLICY_LEASE_SECONDS") or 15)
        self._seen, self._seen_at = "", 0.0
        self._renewed_at: float | None = None
        self._writing = threading.Lock()

    @property
    def is_won(self) -> bool:
        return self._renewed_at is not None

    @property
    def is_lost(self) -> bool:
        """The holder gives up a third of the lease's time before another may take it, even if a request hangs."""
        return self._renewed_at is not None and time.monotonic() - self._renewed_at > self._seconds * 2 / 3

    def campaign(self, over: threading.Event) -> None:
        while not (over.is_set() or self.is_lost):
            started = time.monotonic()
            try:
                with self._writing:
                    if not over.is_set():
                        self._note(self._take(), started)
            except PilotageError as error:
                if not (isinstance(error, ApiError) and error.status == 409):
                    log.warning("Cannot reach the lease %s, and will try again. %s", self._name, error)
            over.wait(self._seconds / 7)

    def resign(self) -> None:
        """Let another replica start at once. Call it once the campaign is over."""
        if self.is_won and not self.is_lost:
            with self._writing, suppress(PilotageError):
                lease = self._client.get(LEASES, self._namespace, self._name)
                if lease and lease["spec"].get("holderIdentity") == self._identity:
                    self._write(lease, {"holderIdentity": None})

    def _note(self, is_ours: bool, asked_at: float) -> None:
        if is_ours and not self.is_lost:
            self._renewed_at = asked_at
        elif self.is_won:
            self._renewed_at = -math.inf

    def _take(self) -> bool:
        lease = self._client.get(LEASES, self._namespace, self._name)
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        ours = {"holderIdentity": self._identity, "leaseDurationSeconds": self._seconds, "renewTime": now}
        if lease is None:
            metadata = {"name": self._name, "namespace": self._namespace}
            self._client.create(
                LEASES, {"apiVersion": LEASES.api_version, "kind": "Lease", "metadata": metadata, "spec": ours}
            )
            return True
        if (version := lease["metadata"]["resourceVersion"]) != self._seen:
            self._seen, self._seen_at = version, time.monotonic()
        has_lapsed = time.monotonic() - self._seen_at > lease["spec"].get("leaseDurationSeconds", 0)
        if lease["spec"].get("holderIdentity") not in (None, "", self._identity) and not has_lapsed:
            return False
        self._write(lease, ours)
        return True

    def _write(self, lease: Manifest, spec: Manifest) -> None:
        changes = {"metadata": {"resourceVersion": lease["metadata"]["resourceVersion"]}, "spec": spec}
        self._client.patch(LEASES, self._namespace, self._name, changes)
