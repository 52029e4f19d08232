"""Secrets and ConfigMaps of the cluster that is being planned, as far as an admin has listed them."""

import base64
import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from pydantic import Field, field_validator

from pilotage.errors import PilotageError
from pilotage.objects import Manifest
from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.documents import keys_of, listing, pick, read_each, refuse_version
from pilotage.secrets.references import Address, MissingPathError, Outcome, StoreError, UnavailableError

_KINDS = {"secret": "Secret", "configmap": "ConfigMap"}
_PATH = re.compile(r"(secret|configmap)/([a-z0-9][a-z0-9-]*)/([a-z0-9][a-z0-9.-]*)")
_PATTERN = re.compile(r"(secret|configmap)/[a-z0-9*-]+/[a-z0-9*.-]+")


class KubernetesSettings(Settings):
    allowed: tuple[str, ...] = Field(
        min_length=1,
        title="What may be read",
        description="Each is secret/NAMESPACE/NAME or configmap/NAMESPACE/NAME, with * for any text: secret/shared/*.",
    )

    @field_validator("allowed")
    @classmethod
    def _are_paths(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if not all(map(_PATTERN.fullmatch, patterns)):
            raise ValueError("each must be secret/NAMESPACE/NAME or configmap/NAMESPACE/NAME, such as secret/shared/*")
        return patterns


class KubernetesConnector(Connector[KubernetesSettings]):
    name = "kubernetes"
    title = "Target cluster"
    path_holds = "map"
    settings_model = KubernetesSettings
    per_cluster = True
    address_help = (
        "The path is secret/NAMESPACE/NAME or configmap/NAMESPACE/NAME, such as secret/shared/db. The key is one of "
        "its data keys, or empty for all."
    )

    def read(self, addresses: Collection[Address]) -> Mapping[Address, Outcome]:
        return read_each(addresses, self._data, pick)

    def names(self, path: str = "") -> list[Address]:
        """Objects are never listed, so these are the names that the settings spell out."""
        if path and not path.endswith("/"):
            return keys_of(self._data(path, ""), path)
        below = (each.removeprefix(path) for each in self.settings.allowed if each.startswith(path))
        steps = ("".join(rest.partition("/")[:2]) for rest in below)
        return listing((path + step, "") for step in steps if "*" not in step)

    def check(self) -> str:
        return f"It reads {', '.join(self.settings.allowed)} from each cluster, with that cluster's own credentials."

    def _data(self, path: str, version: str) -> dict[str, bytes]:
        refuse_version(version, "Kubernetes")
        found = self._object(path)
        if found.get("type") == "kubernetes.io/service-account-token":
            raise StoreError(f"`{path}` is a service account's token, which is never read. Map another Secret.")
        is_secret = path.startswith("secret/")
        encoded = found.get("data" if is_secret else "binaryData") or {}
        plain = {} if is_secret else found.get("data") or {}
        decoded = {key: base64.b64decode(value or "") for key, value in encoded.items()}
        return decoded | {key: value.encode() for key, value in plain.items()}

    def _object(self, path: str) -> Manifest:
        if not (match := _PATH.fullmatch(path)):
            raise StoreError(f"`{path}` is not an object. Write secret/NAMESPACE/NAME or configmap/NAMESPACE/NAME.")
        if not any(fnmatchcase(path, pattern) for pattern in self.settings.allowed):
            raise StoreError(f"The connector may not read `{path}`. Ask an admin to add it to what may be read.")
        if self.context.get_object is None:
            raise UnavailableError("These values are in each cluster, and none is chosen. Read them for a cluster.")
        try:
            found = self.context.get_object(_KINDS[match[1]], match[2], match[3])
        except PilotageError as error:
            raise UnavailableError(str(error)) from None
        if found is None:
            raise MissingPathError(f"The cluster has no `{path}`. Create it, or correct the path.")
        return found
