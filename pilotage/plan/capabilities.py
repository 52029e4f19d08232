"""What a chart may ask about a cluster: its version, and the APIs that it serves."""

from pilotage.charts.helm import Capabilities
from pilotage.kube.client import KubeClient
from pilotage.kube.errors import KubeError


def capabilities_of(client: KubeClient) -> Capabilities:
    """An API that is down, as a metrics server often is, holds back only the charts that ask for its kinds."""
    groups = client.request("GET", "/apis").get("groups") or ()
    versions = [version["groupVersion"] for group in groups for version in group["versions"]]

    def kinds(version: str) -> list[str] | None:
        try:
            return client.discovery.kinds(version)
        except KubeError:
            return None

    found = {"v1": client.discovery.kinds("v1"), **dict(zip(versions, client.map(kinds, versions), strict=True))}
    unread = tuple(sorted(version for version, each in found.items() if each is None))
    served = (f"{version}/{kind}" for version, each in found.items() for kind in each or ())
    return Capabilities(version=client.request("GET", "/version")["gitVersion"], unread=unread).with_apis(
        [*found, *served]
    )
