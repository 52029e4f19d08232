"""The client that callbacks get. For a request that is a dry run, it writes nothing."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pilotage.kube.client import KubeClient
from pilotage.kube.credentials import read_kubeconfig, service_account
from pilotage.kube.discovery import EVENTS, Resource
from pilotage.kube.errors import ApiError, CredentialsError, KubeError
from pilotage.objects import Manifest
from pilotage.policy.helpers import owner_reference
from pilotage.policy.kinds import Kind, find_kind
from pilotage.policy.module import Module
from pilotage.policy.store import dry_run

DEFAULT_NAMESPACE = "pilotage-system"


class Cluster:
    """Kinds are named as for `when`. `namespace` is where the module keeps its stores and its lease."""

    def __init__(self, client: KubeClient, manager: str, namespace: str) -> None:
        self.client, self.namespace, self._manager = client, namespace, manager

    @classmethod
    def of(cls, module: Module, kubeconfig: Path | None, namespace: str) -> Self:
        try:
            credentials = read_kubeconfig(kubeconfig.read_text("utf-8-sig")) if kubeconfig else service_account()
        except OSError as error:
            raise CredentialsError(f"{kubeconfig} cannot be read ({error.strerror}).") from None
        namespace = namespace or credentials.namespace or DEFAULT_NAMESPACE
        return cls(KubeClient(credentials), f"pilotage-policy-{module.name}", namespace)

    def get(self, kind: str, name: str, namespace: str = "", *, group: str | None = None) -> Manifest | None:
        return self.client.get(self.resource(find_kind(kind, group, "")), namespace, name)

    def list(self, kind: str, namespace: str = "", *, group: str | None = None, labels: str = "") -> Iterator[Manifest]:
        """`labels` is a selector, such as `app=web`. With no namespace, all are listed."""
        return self.client.list(self.resource(find_kind(kind, group, "")), namespace, labels=labels)

    def apply(self, manifest: Manifest) -> Manifest:
        """Create or update an object by server-side apply, as the module's own field manager."""
        resource = self._resource_of(manifest)
        return self.client.apply(resource, manifest, dry_run=dry_run.get(), manager=self._manager).object

    def patch(self, manifest: Manifest, changes: Mapping[str, Any], *, status: bool = False) -> Manifest:
        """Merge changes into an object or, with `status`, into its status subresource. None removes a key."""
        resource, metadata = self._resource_of(manifest), manifest["metadata"]
        place = metadata.get("namespace", ""), metadata["name"]
        if not status:
            return self.client.patch(resource, *place, {**changes}, dry_run=dry_run.get(), manager=self._manager).object
        return self.client.request(
            "PATCH",
            f"{resource.path(*place)}/status",
            query={"fieldManager": self._manager, "dryRun": "All" if dry_run.get() else None},
            body={"status": changes},
            content_type="application/merge-patch+json",
        )

    def delete(self, manifest: Manifest) -> None:
        """Delete an object that was read from the cluster. One that is gone, or has been made anew, is left alone."""
        metadata, resource = manifest["metadata"], self._resource_of(manifest)
        try:
            if not dry_run.get():
                self.client.delete(resource, metadata.get("namespace", ""), metadata["name"], uid=metadata["uid"])
        except ApiError as error:
            if error.status not in (404, 409):
                raise

    def write_event(
        self, about: Manifest, reason: str, message: str, type: Literal["Normal", "Warning"] = "Normal"
    ) -> None:
        """Record something that `kubectl describe` shows for an object."""
        namespace, now = about["metadata"].get("namespace", ""), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        event = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": f"{self._manager}-", "namespace": namespace or "default"},
            "involvedObject": owner_reference(about) | {"namespace": namespace},
            "source": {"component": self._manager},
            "reason": reason,
            "message": message,
            "type": type,
            "firstTimestamp": now,
            "lastTimestamp": now,
        }
        self.client.create(EVENTS, event, dry_run=dry_run.get())

    def resource(self, kind: Kind) -> Resource:
        """A kind that is not served may have been installed since the cluster was last asked."""
        discovery, api_version = self.client.discovery, f"{kind.group}/{kind.version}".lstrip("/")
        for _ in range(2):
            found = discovery.find(api_version, kind.name) if kind.version else discovery.preferred(*kind[:2])
            if found:
                return found
            discovery.refresh()
        raise KubeError(f"The cluster serves no {kind}. Install its CustomResourceDefinition, or correct the kind.")

    def _resource_of(self, manifest: Manifest) -> Resource:
        group, _, version = manifest["apiVersion"].rpartition("/")
        return self.resource(Kind(group, manifest["kind"], version, None))
