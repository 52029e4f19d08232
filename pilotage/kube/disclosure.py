"""The secrets that a workload could give away, in a log, an event or a condition. They are read from the cluster."""

import base64
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pilotage.kube.client import KubeClient
from pilotage.kube.discovery import Resource
from pilotage.kube.errors import ForbiddenError
from pilotage.kube.restarts import config_of_pods
from pilotage.objects import SECRET, Manifest, ObjectKey, group_kind
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.scrubbing import values_of
from pilotage.secrets.sealing import Veil, secrets_within


@dataclass(frozen=True)
class Disclosure:
    """`sealed` has the manifests with which secrets were put into the cluster's objects."""

    client: KubeClient
    keys: Keyring
    sealed: Mapping[ObjectKey, Sequence[Manifest]]

    def known_to(self, live: Manifest) -> list[bytes]:
        """Return the secrets in an object, and in what its pods read, whoever made that."""
        values = self._held_by(live)
        for key in config_of_pods(live):
            if key.group_kind == SECRET or key in self.sealed:
                resource = Resource("v1", key.kind, f"{key.kind.lower()}s", namespaced=True)
                with contextlib.suppress(ForbiddenError):
                    if config := self.client.get(resource, key.namespace, key.name):
                        values += self._held_by(config)
        return values

    def _held_by(self, live: Manifest) -> list[bytes]:
        values = values_of(live)
        if veil := Veil.of(self.keys, *self.sealed.get(ObjectKey.of(live), ())):
            for name, text in veil.found_in(live).items():
                is_encoded = group_kind(live) == SECRET and text in (live.get("data") or {}).values()
                plain = base64.b64decode(text).decode(errors="replace") if is_encoded else text
                values += (each.encode() for each in secrets_within(plain, veil.fields[name]))
        return values
