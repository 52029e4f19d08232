"""Reading secrets from their stores, and keeping what was learnt: each one's state and fingerprint, never its value."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from apps.base.installation import keyring
from apps.clusters.events import record_on
from apps.clusters.locks import cluster_transaction
from apps.clusters.models import Cluster, Instance
from apps.secrets import uses
from apps.secrets.models import Connector, Use
from apps.secrets.stores import Stores, open_connector
from pilotage.kube.client import KubeClient
from pilotage.render.unsealing import Unsealer, fingerprint_of
from pilotage.secrets.references import MissingSecretError, Outcome, Reference, SecretError, StoreError

LONGEST_BACKOFF_SECONDS = 3600
MOST_DOUBLINGS = 12
SECRETS_NAMED = 5

_READ = ["state", "message", "fingerprint", "read_at", "changed_at", "failures", "due_at"]


class Reading:
    """What some stores said at about one moment. A connector is called once for all that is asked of it together."""

    def __init__(self) -> None:
        self._at = timezone.now()
        self._outcomes: dict[Cluster, dict[Reference, Outcome]] = defaultdict(dict)
        self._intervals: dict[int, float] = {}

    def read(self, wanted: Mapping[Cluster, Collection[Reference]], client: KubeClient | None = None) -> None:
        """`client` is for the one cluster that a plan reads for."""
        batches: dict[tuple[Connector, Cluster | None], list[tuple[Cluster, Reference, Reference]]] = defaultdict(list)
        for cluster, references in wanted.items():
            stores = Stores(cluster)
            for reference in references:
                try:
                    route = stores.route(reference)
                except SecretError as error:
                    self._outcomes[cluster][reference] = error
                else:
                    batch = batches[route.connector, cluster if route.connector.per_cluster else None]
                    batch.append((cluster, reference, route.reference))
        for (connector, only_for), batch in batches.items():
            outcomes = self._call(connector, only_for, client, list(dict.fromkeys(routed for _, _, routed in batch)))
            for cluster, reference, routed in batch:
                self._outcomes[cluster][reference] = outcomes[routed]

    def outcomes(self, cluster: Cluster) -> dict[Reference, Outcome]:
        return self._outcomes[cluster]

    def record(self, planning: Collection[str] = ()) -> None:
        """Ask for a plan where a value is new to an instance, unless it is among those now being planned."""
        for cluster, outcomes in self._outcomes.items():
            by_mark = {uses.mark_of(reference): outcome for reference, outcome in outcomes.items()}
            with cluster_transaction(cluster.pk):
                instances = {row.pk: row for row in cluster.instances.select_for_update(no_key=True)}
                older = Use.objects.filter(instance__in=instances).exclude(read_at__gt=self._at)
                read = [use for use in older if use.mark in by_mark and use.connector_id]
                news = [(use, said) for use in read if (said := self._note(use, by_mark[use.mark]))]
                Use.objects.bulk_create(read, update_conflicts=True, unique_fields=["id"], update_fields=_READ)
                uses.compare_with_applied(instances.values())
                _tell(cluster, news)
                found = (use for use, _ in news if use.state == Use.State.FOUND)
                waiting = {instances[use.instance_id] for use in found if _needs_plan(use, instances[use.instance_id])}
                if any(row.name not in planning for row in waiting):
                    cluster.ask_for_plan()

    def _call(
        self, row: Connector, cluster: Cluster | None, client: KubeClient | None, references: list[Reference]
    ) -> Mapping[Reference, Outcome]:
        self._intervals.setdefault(row.pk, row.refresh_seconds)
        if row.rests_until and (rest := (row.rests_until - timezone.now()).total_seconds()) > 0:
            message = f"The store of the connector {row} is throttling requests. Try again in {math.ceil(rest)} s."
            return dict.fromkeys(references, StoreError(message))
        with open_connector(row, cluster, client) as connector:
            outcomes = connector.resolve(references)
            pace = connector.seconds_between_refreshes({each.address for each in references})
        if row.refresh_seconds:
            self._intervals[row.pk] = max(self._intervals[row.pk], pace)
        if wait := max((each.retry_after for each in outcomes.values() if isinstance(each, StoreError)), default=0):
            until = timezone.now() + timedelta(seconds=min(wait, LONGEST_BACKOFF_SECONDS))
            Connector.objects.filter(pk=row.pk).update(rests_until=until)
        return outcomes

    def _note(self, use: Use, outcome: Outcome) -> str:
        """Put an outcome into its row, and return what is news about it, if anything is."""
        before, use.read_at = (use.state, use.fingerprint), self._at
        if isinstance(outcome, SecretError):
            use.state = Use.State.MISSING if isinstance(outcome, MissingSecretError) else Use.State.FAILING
            use.message, use.failures = str(outcome), use.failures + 1
        else:
            use.state, use.message, use.failures = Use.State.FOUND, "", 0
            use.fingerprint = fingerprint_of(keyring(), outcome)
        use.due_at = self._next_reading(use)
        if use.fingerprint != before[1]:
            use.changed_at = self._at
            if before[1]:
                return "changed"
        return (
            "" if before[0] == use.state or (before[0], use.state) == (Use.State.UNREAD, Use.State.FOUND) else use.state
        )

    def _next_reading(self, use: Use) -> datetime | None:
        """A failed read costs as much of a store's allowance as any other, so each in a row doubles the wait."""
        if not (interval := self._intervals.get(use.connector_id or 0)):
            return None
        backoff = min(interval * 2.0 ** min(use.failures, MOST_DOUBLINGS), LONGEST_BACKOFF_SECONDS)
        return self._at + timedelta(seconds=max(interval, backoff))


def unsealer_for(cluster: Cluster, client: KubeClient, planning: Collection[str] = ()) -> Unsealer:
    """Return the way by which a plan, or its apply, reads the stores afresh."""
    return Unsealer(keyring(), partial(_read_for_plan, cluster, client, planning))


def _read_for_plan(
    cluster: Cluster, client: KubeClient, planning: Collection[str], references: Collection[Reference]
) -> dict[Reference, Outcome]:
    reading = Reading()
    reading.read({cluster: references}, client)
    reading.record(planning)
    return reading.outcomes(cluster)


def _needs_plan(use: Use, instance: Instance) -> bool:
    """A value that is back to the applied one counts too, as a plan for the one in between may be waiting."""
    return bool(use.applied_fingerprint) or instance.pending


def _tell(cluster: Cluster, news: list[tuple[Use, str]]) -> None:
    words = {
        "changed": "found a new value of",
        Use.State.FOUND: "can read again",
        Use.State.MISSING: "found no value of",
        Use.State.FAILING: "could not read",
    }
    for kind, phrase in words.items():
        if names := sorted({use.name for use, said in news if said == kind}):
            more = f" and {len(names) - SECRETS_NAMED} more" if len(names) > SECRETS_NAMED else ""
            record_on(
                cluster, None, f"secret.{kind}", f"{phrase} {', '.join(names[:SECRETS_NAMED])}{more} for {cluster}"
            )
