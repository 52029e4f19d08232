"""What a chart may ask about a cluster: its version, and the APIs that it serves."""

from contextlib import suppress

from pilotage.charts.helm import Capabilities
from pilotage.kube.client import KubeClient
from pilotage.kube.errors import KubeError


def capabilities_of(client: KubeClient) -> Capabilities:
    groups = client.request("GET", "/apis").get("groups") or ()
    versions = ["v1", *(version["groupVersion"] for group in groups for version in group["versions"])]

    def kinds(version: str) -> list[str]:
        with suppress(KubeError):  # An aggregated API that is down is still listed, as Helm lists it.
            return [f"{version}/{kind}" for kind in client.discovery.kinds(version)]
        return []

    served = [each for found in client.map(kinds, versions) for each in found]
    return Capabilities(version=client.request("GET", "/version")["gitVersion"]).with_apis([*versions, *served])
