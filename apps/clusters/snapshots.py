"""Reading what snapshots hold. Plans make them."""

import json
from collections.abc import Iterable
from typing import Any

from apps.base import blobs
from apps.clusters.models import Snapshot
from pilotage.project.resolved import ResolvedInstance


def contents_of(snapshots: Iterable[Snapshot]) -> dict[str, Any]:
    """Return the `spec` and the `objects` of one cluster's snapshots, by instance."""
    names = {snapshot.instance_name: snapshot.content for snapshot in snapshots}
    stored = blobs.get_many(names.values())
    return {instance: json.loads(stored[name]) for instance, name in names.items()}


def specs_of(snapshots: Iterable[Snapshot]) -> dict[str, ResolvedInstance]:
    """Return the frozen inputs of one cluster's snapshots, by instance."""
    return {name: ResolvedInstance.model_validate(content["spec"]) for name, content in contents_of(snapshots).items()}
