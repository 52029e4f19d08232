"""What has versions: an image, a chart in a Helm repository, or a chart in a registry."""

import re
from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import urlsplit

from pilotage import outbound
from pilotage.errors import PilotageError
from pilotage.remote.images import Repository

_CHART = re.compile(r"[A-Za-z0-9][A-Za-z0-9._/-]{0,249}")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class SubjectError(PilotageError):
    """A chart's name or address cannot be used."""


@dataclass(frozen=True)
class Subject:
    """`address` is `host/path` in a registry, or else the URL of a Helm repository, in which `chart` is the name."""

    kind: Literal["image", "chart", "oci-chart"]
    address: str
    chart: str = ""

    @classmethod
    def of_image(cls, image: str) -> Self:
        return cls("image", str(Repository.of(image)))

    @classmethod
    def of_chart(cls, chart: str, repository: str | None = None, oci: str | None = None) -> Self:
        """Given both addresses, it takes `oci`."""
        if not _CHART.fullmatch(chart):
            raise SubjectError("A chart's name has only letters, digits, dots and dashes. Write one such as podinfo.")
        address = (oci or repository or "").strip().rstrip("/")
        if not address:
            raise SubjectError(f"The chart {chart} has no address. Give it a repository or an oci:// URL.")
        if oci or address.startswith("oci://"):
            return cls("oci-chart", str(Repository.of(f"{address}/{chart}")))
        parts = outbound.split_url(address)
        if not parts.netloc.isascii():
            raise SubjectError("A repository's host must be ASCII. Write it in its xn-- form.")
        host = parts.netloc.lower().removesuffix(_DEFAULT_PORTS[parts.scheme])
        return cls("chart", f"{parts.scheme}://{host}{parts.path.removesuffix('/index.yaml').rstrip('/')}", chart)

    @property
    def url(self) -> str:
        """What selects its credential."""
        if self.kind == "chart":
            return f"{self.address}/index.yaml"
        repository = Repository.of(self.address)
        return f"https://{repository.host}/{repository.path}"

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    def __str__(self) -> str:
        if self.kind == "chart":
            return f"{self.chart} in {self.address}"
        return self.address if self.kind == "image" else f"oci://{self.address}"
