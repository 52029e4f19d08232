"""An object as rules read it. manifests.py does the same in CEL, and the two must agree."""

from functools import cached_property
from typing import Any

import orjson

from pilotage import cel
from pilotage.objects import SECRET, Manifest, dig, texts_in
from pilotage.policy.kinds import PolicyError
from pilotage.policy.matching import only_removes_finalizers
from pilotage.policy.pods import pod_of
from pilotage.secrets.masking import MASK

MAX_OBJECT_BYTES = 3 * 1024 * 1024


class Subject:
    """Whatever takes time is done once for all rules, and only if one of them needs it."""

    def __init__(self, manifest: Manifest, old: Manifest | None, key: tuple[str, str]) -> None:
        self._manifest = manifest
        self._old = old
        self._key = key
        self._scopes: dict[tuple[bool, bool], cel.Scope] = {}

    def view(self, as_pod: bool) -> Manifest:
        return self._pod if as_pod else self._manifest

    def scope(self, as_pod: bool, with_old: bool) -> cel.Scope:
        if (as_pod, with_old) not in self._scopes:
            old = self._old if with_old else None
            old = pod_of(old) if old and as_pod else old
            self._scopes[as_pod, with_old] = cel.Scope(_as_stored(self.view(as_pod)), _as_stored(old))
        return self._scopes[as_pod, with_old]

    def excuse(self, as_pod: bool) -> str:
        """Return why this update must go through even if the object breaks a rule, or nothing."""
        if self._old is None:
            return ""
        if self._only_removes_finalizers:
            return "the update only removes finalizers"
        # A Deployment could otherwise never scale down the ReplicaSet that its corrected template replaces.
        is_replica_set = as_pod and self._key == ("apps", "ReplicaSet")
        if is_replica_set and dig(self._old, "spec", "template") == dig(self._manifest, "spec", "template"):
            return "the update leaves the ReplicaSet's template as it is"
        return ""

    @cached_property
    def _pod(self) -> Manifest:
        return pod_of(self._manifest)

    @cached_property
    def _only_removes_finalizers(self) -> bool:
        return only_removes_finalizers(self._old, self._manifest)

    @cached_property
    def masked_fields(self) -> set[str]:
        """The names of the fields that a secret was substituted into. Of a Secret, nobody expects the values."""
        if self._key == SECRET or MASK not in repr(self._manifest):
            return set()
        return {[step for step in path if step][-1] for path, text in texts_in(self._manifest) if MASK in text}


def _as_stored(manifest: Manifest | None) -> Any:
    """The API server drops a field that is null, so `has()` must be false of it here too."""
    try:
        text = orjson.dumps(manifest)
    except TypeError:
        raise PolicyError("it is nested too deeply, or holds a value that JSON cannot") from None
    if len(text) > MAX_OBJECT_BYTES:
        raise PolicyError(f"it is larger than {MAX_OBJECT_BYTES // 1024**2} MiB")
    return _without_nulls(manifest) if b'":null' in text else manifest


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
