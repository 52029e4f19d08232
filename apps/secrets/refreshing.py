"""Reading each connector's secrets again on its interval, for all clusters at once, so that a rotation is noticed."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.clusters.models import Cluster
from apps.secrets.models import Connector, Use
from apps.secrets.reading import Reading
from pilotage.secrets.references import Reference

# A refresh whose worker has died, or whose message was lost, is sent again after this long.
CLAIMED_FOR = timedelta(minutes=2)


def refresh_soon(uses: QuerySet[Use]) -> None:
    """Have these read at the next sweep, whatever their backoff. A store that is throttling still gets its rest."""
    Use.objects.filter(pk__in=uses.values("pk"), connector__isnull=False).update(due_at=timezone.now(), failures=0)


def claim_due() -> list[int]:
    """Return the connectors to refresh now. Each claim is a conditional update, so no two sweeps get the same one."""
    now = timezone.now()
    free = Connector.objects.filter(Q(refresh_due_at=None) | Q(refresh_due_at__lte=now)).exclude(rests_until__gt=now)
    due = free.filter(Exists(Use.objects.watched().filter(connector=OuterRef("pk"), due_at__lte=now)))
    return [
        pk
        for pk in list(due.values_list("pk", flat=True))
        if free.filter(pk=pk).update(refresh_due_at=now + CLAIMED_FOR)
    ]


def refresh(connector_id: int) -> None:
    due = Use.objects.watched().filter(connector=connector_id, due_at__lte=timezone.now())
    reading = Reading(Use.objects.filter(connector=connector_id))
    references: dict[int, set[Reference]] = defaultdict(set)
    for cluster_id, stored in due.values_list("instance__cluster", "reference"):
        references[cluster_id].add(Reference.model_validate(stored))
    clusters = Cluster.objects.filter(pk__in=references).select_related("project__revision", "pinned_revision")
    reading.read({cluster: references[cluster.pk] for cluster in clusters})
    reading.record()
    Connector.objects.filter(pk=connector_id).update(refresh_due_at=None)
