"""Which image or chart a version belongs to, in the words of a version entry."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pilotage.errors import PilotageError
from pilotage.importing.spots import HELM_RELEASE, OCI_REPOSITORY, Spot
from pilotage.importing.units import Unit
from pilotage.objects import Manifest, dig
from pilotage.versions.rules import check_constraint
from pilotage.versions.subjects import Subject


@dataclass(frozen=True)
class Followed:
    name: str
    shown: str
    is_chart: bool
    fields: dict[str, Any]


class Subjects:
    """Looks across a cluster, since a HelmRelease's repository is often another instance's object."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self._repositories: dict[tuple[str, str], Any] = {}
        self._charts: set[tuple[str, str]] = set()
        for unit, manifest in ((owner, each) for owner in units for each in owner.objects):
            if manifest["kind"] == "HelmRepository":
                self._repositories[_named(unit, manifest, manifest["metadata"])] = dig(manifest, "spec", "url")
            elif dig(manifest, "spec", "chartRef", "kind") == OCI_REPOSITORY:
                self._charts.add(_named(unit, manifest, manifest["spec"]["chartRef"]))

    def of(self, unit: Unit, manifest: Manifest, spot: Spot) -> Followed | None:
        try:
            if not spot.is_chart:
                Subject.of_image(spot.image)
                return Followed(_variable(spot.image), spot.image, False, {"registry": {"image": spot.image}})
            address, chart = self._chart(unit, manifest)
            if not (isinstance(address, str) and isinstance(chart, str)) or re.search("[$@?#]", address):
                return None
            helm = {"chart": chart, "oci" if address.startswith("oci://") else "repository": address}
            return Followed(_variable(chart), str(Subject.of_chart(**helm)), True, {"helm": helm})
        except PilotageError:
            return None

    def _chart(self, unit: Unit, manifest: Manifest) -> tuple[Any, Any]:
        if manifest["kind"] == HELM_RELEASE:
            spec = manifest["spec"]["chart"]["spec"]
            if dig(spec, "sourceRef", "kind") != "HelmRepository":
                return None, None
            return self._repositories.get(_named(unit, manifest, spec["sourceRef"])), spec.get("chart")
        is_chart = _named(unit, manifest, manifest["metadata"]) in self._charts
        if not (is_chart or "helm" in str(dig(manifest, "spec", "layerSelector", "mediaType"))):
            return None, None
        address, _, chart = str(dig(manifest, "spec", "url")).rpartition("/")
        return address, chart


def range_fields(text: str) -> dict[str, Any]:
    """Return a range of Flux's as an entry's rules, or nothing if it is none that an entry can keep."""
    constraint = re.sub(r"\s*,\s*", " ", text)
    try:
        check_constraint(constraint)
    except PilotageError:
        return {}
    return {"constraint": constraint} | ({"exclude_prerelease": False} if re.search(r"\d-\w", text) else {})


def _named(unit: Unit, manifest: Manifest, reference: dict[str, Any]) -> tuple[str, str]:
    namespace = reference.get("namespace") or manifest["metadata"].get("namespace") or unit.namespace or "default"
    return str(namespace), str(reference.get("name"))


def _variable(subject: str) -> str:
    return re.sub(r"^(?=\d)|[^a-z0-9]+", "_", subject.rpartition("/")[2].lower())[:100]
