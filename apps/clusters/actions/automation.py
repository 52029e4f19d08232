"""Choosing what a cluster does without a person."""

from django.utils import timezone

from apps.accounts.access import Right, require
from apps.accounts.models import User
from apps.clusters.actions.locking import locked
from apps.clusters.events import record_on
from apps.clusters.models import Cluster


def set_automation(user: User, cluster: Cluster, *, apply_mode: str = "", drift_mode: str = "") -> None:
    """Change the modes that are given. Either lets plans go unreviewed, so it is for an admin to choose."""
    require(user, Right.ADMINISTER, cluster)
    with locked(cluster):
        row = Cluster.objects.filter(pk=cluster.pk)
        before = dict(row.values("apply_mode", "drift_mode").get())
        after = {"apply_mode": apply_mode or before["apply_mode"], "drift_mode": drift_mode or before["drift_mode"]}
        if after != before:
            row.update(**after, check_due_at=timezone.now())
            cluster.refresh_from_db()
            if cluster.applies_by_itself:
                cluster.ask_for_plan()
            modes = f"{cluster.get_apply_mode_display() or 'Review every plan'}, and {cluster.get_drift_mode_display()}"
            record_on(
                cluster, user, "cluster.automation_set", f"set {cluster} to {modes.lower()}", before=before, after=after
            )
