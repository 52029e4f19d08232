"""A chart's hooks: objects that are written only when a release is installed, upgraded or rolled back."""

from typing import Literal, NamedTuple, get_args

from pilotage.objects import JOB, POD, Manifest, dig, group_kind

HELM = "helm.sh/hook"
DELETE_POLICY, ON_SUCCESS = f"{HELM}-delete-policy", "hook-succeeded"
MARK = "pilotage.dev/hook"
"""Rendering a chart sets it. Helm's annotation alone changes nothing, as it may be in a committed manifest."""
RUNS = (JOB, POD)

Event = Literal["install", "upgrade", "rollback"]
MOMENTS = frozenset(f"{phase}-{event}" for phase in ("pre", "post") for event in get_args(Event))


class Hook(NamedTuple):
    moments: frozenset[str]
    weight: int
    goes_on_success: bool


def is_hook(manifest: Manifest) -> bool:
    return bool(dig(manifest, "metadata", "annotations", MARK))


def hook_of(manifest: Manifest) -> Hook | None:
    if not is_hook(manifest):
        return None
    try:
        weight = int(dig(manifest, "metadata", "annotations", f"{HELM}-weight") or 0)
    except ValueError:
        weight = 0
    return Hook(words_of(manifest, MARK), weight, ON_SUCCESS in words_of(manifest, DELETE_POLICY))


def stays(manifest: Manifest) -> bool:
    """Whether it is a hook that is left in the cluster for workloads to use, as a Secret may be."""
    hook = hook_of(manifest)
    return hook is not None and not hook.goes_on_success and group_kind(manifest) not in RUNS


def is_passing(manifest: Manifest) -> bool:
    """Whether it is a hook whose absence or state means nothing between its runs."""
    return is_hook(manifest) and not stays(manifest)


def words_of(manifest: Manifest, annotation: str) -> frozenset[str]:
    text = str(dig(manifest, "metadata", "annotations", annotation) or "")
    return frozenset(filter(None, (word.strip().lower() for word in text.split(","))))
