"""What a mutation or a validator is given."""

import base64
import copy
from collections.abc import Iterator, Mapping, MutableMapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pilotage.objects import Manifest, any_pod_spec, dig
from pilotage.policy.matching import Operation, has_mark, metadata_of

ContainerType = Literal["containers", "initContainers", "ephemeralContainers"]


class Denial(NamedTuple):
    message: str
    code: int


class Request:
    """`object` is this callback's own copy; on DELETE, of what is being deleted. A validator's edits are dropped."""

    def __init__(self, review: Manifest, manifest: Manifest) -> None:
        self.object = manifest
        self.denials: list[Denial] = []
        self.warnings: list[str] = []
        self._review = review

    @property
    def operation(self) -> Operation:
        operation: Operation = self._review["operation"]
        return operation

    @cached_property
    def old_object(self) -> Manifest | None:
        old: Manifest | None = copy.deepcopy(self._review.get("oldObject"))
        return old

    @property
    def name(self) -> str:
        """Empty while the server has yet to make one from `generateName`."""
        return str(metadata_of(self.object).get("name") or "")

    @property
    def namespace(self) -> str:
        return str(metadata_of(self.object).get("namespace") or "")

    @property
    def subresource(self) -> str:
        return str(self._review.get("subResource") or "")

    @property
    def user(self) -> str:
        return str(dig(self._review, "userInfo", "username") or "")

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(dig(self._review, "userInfo", "groups") or ())

    @property
    def dry_run(self) -> bool:
        """The store and the cluster's client then write nothing. Any other side effect is for the callback to skip."""
        return bool(self._review.get("dryRun"))

    @property
    def in_plan(self) -> bool:
        """Outside admission there is no store, cluster or secret value, and a callback that reaches for one fails."""
        return False

    @property
    def secret_data(self) -> MutableMapping[str, bytes]:
        """A Secret's `data` as bytes. In `object` it stays base64, so a value that is not touched is never changed."""
        return SecretData(self.object)

    def deny(self, message: str = "", code: int = 403) -> None:
        """The callback goes on, so it can deny for several reasons."""
        if not 400 <= code <= 599:
            raise ValueError("A denial's code must be from 400 to 599.")
        self.denials.append(Denial(str(message), code))

    def warn(self, message: str) -> None:
        self.warnings.append(str(message))

    def containers(self, *types: ContainerType) -> list[Manifest]:
        """Return the containers of a Pod or of a workload's template: of these types, or of all three."""
        spec = any_pod_spec(self.object) or {}
        wanted = types or ("containers", "initContainers", "ephemeralContainers")
        return [container for each in wanted for container in spec.get(each) or ()]

    def merge(self, changes: Mapping[str, Any]) -> None:
        """Maps are merged at every depth, lists are replaced, and None removes a key."""
        _merge(self.object, changes)

    def has_label(self, key: str, value: str | None = None) -> bool:
        return has_mark(metadata_of(self.object).get("labels"), key, value)

    def set_label(self, key: str, value: str) -> None:
        self._set("labels", key, value)

    def remove_label(self, key: str) -> None:
        (metadata_of(self.object).get("labels") or {}).pop(key, None)

    def has_annotation(self, key: str, value: str | None = None) -> bool:
        return has_mark(metadata_of(self.object).get("annotations"), key, value)

    def set_annotation(self, key: str, value: str) -> None:
        self._set("annotations", key, value)

    def remove_annotation(self, key: str) -> None:
        (metadata_of(self.object).get("annotations") or {}).pop(key, None)

    def _set(self, field: str, key: str, value: str) -> None:
        if not isinstance(value, str):
            raise TypeError(f"The value of {key} must be text.")
        _merge(self.object, {"metadata": {field: {key: value}}})


def _merge(target: Manifest, changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, Mapping):
            if not isinstance(target.get(key), dict):
                target[key] = {}
            _merge(target[key], value)
        else:
            target[key] = value if isinstance(value, str) else copy.deepcopy(value)


class SecretData(MutableMapping[str, bytes]):
    def __init__(self, secret: Manifest) -> None:
        self._secret = secret

    @property
    def _data(self) -> dict[str, str | None]:
        return self._secret.get("data") or {}

    def __getitem__(self, key: str) -> bytes:
        return base64.b64decode(self._data[key] or "")

    def __setitem__(self, key: str, value: bytes) -> None:
        _merge(self._secret, {"data": {key: base64.b64encode(value).decode()}})

    def __delitem__(self, key: str) -> None:
        del self._data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)
