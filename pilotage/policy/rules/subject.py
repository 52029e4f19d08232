"""An object as rules read it. manifests.py does the same in CEL, and the two must agree."""

from functools import cached_property
from typing import Any

import orjson

from pilotage import cel
from pilotage.objects import Manifest, dig
from pilotage.policy.kinds import PolicyError
from pilotage.policy.matching import metadata_of
from pilotage.project.rule_kinds import TEMPLATE_PATHS

MAX_OBJECT_BYTES = 3 * 1024 * 1024
# What may differ when an update is said to do nothing but remove finalizers.
BOOKKEEPING = ("finalizers", "managedFields", "resourceVersion", "generation")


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
            old = self._as_pod(old) if old and as_pod else old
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
        return self._as_pod(self._manifest)

    def _as_pod(self, workload: Manifest) -> Manifest:
        template = dig(workload, *TEMPLATE_PATHS[self._key])
        fields = {key: dig(workload, "metadata", key) for key in ("name", "namespace")}
        fields |= {key: dig(template, "metadata", key) for key in ("labels", "annotations")}
        metadata = {key: value for key, value in fields.items() if value}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": dig(template, "spec")}

    @cached_property
    def _only_removes_finalizers(self) -> bool:
        before, after = (dig(each, "metadata", "finalizers") or [] for each in (self._old, self._manifest))
        if not (isinstance(before, list) and isinstance(after, list)):
            return False
        are_fewer = len(after) < len(before) and all(each in before for each in after)
        return are_fewer and _without_bookkeeping(self._old or {}) == _without_bookkeeping(self._manifest)


def _without_bookkeeping(manifest: Manifest) -> Manifest:
    return manifest | {
        "metadata": {key: value for key, value in metadata_of(manifest).items() if key not in BOOKKEEPING}
    }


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
